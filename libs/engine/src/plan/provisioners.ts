import type { Provisioner } from '#contracts';
import { type Attribute, type Block, constantString, rangeOf, textOf } from '#hcl';
import type { State } from '#tfstate';
import { plainAddress } from '../addresses.js';
import { objectsWithDeposed } from '../forget.js';
import type { PlanArchive } from './archive.js';
import { readInstanceAddress } from './instance-address.js';
import type { JsonPlan, JsonResourceChange } from './plan-json.js';
import { provisionerBlocks, resourceKey } from './provisioner-blocks.js';

/**
 * No plan lists them, so they follow from its changes and its configuration. Filenames are relative to the root module.
 */
export function provisionersOf(
  archive: PlanArchive,
  plan: JsonPlan,
  refreshed: State,
): { provisioners: Provisioner[]; unreadable: string[] } {
  const changes = (plan.resource_changes ?? []).filter(
    ({ mode, change: { actions } }) => mode === 'managed' && (actions.includes('create') || actions.includes('delete')),
  );
  if (changes.length === 0) return { provisioners: [], unreadable: [] };

  const { byResource, unreadable } = provisionerBlocks(archive);
  const tainted = byResource.size > 0 ? taintedIn(refreshed) : new Set<string>();
  const views = new Map<Block, Provisioner>();
  for (const change of changes) {
    const { calls, type, name } = readInstanceAddress(change.address);
    const blocks = byResource.get(resourceKey(calls, type, name)) ?? [];
    for (const when of phasesOf(change, tainted)) {
      for (const block of blocks.filter((each) => whenOf(each) === when)) {
        const view = views.get(block) ?? viewOf(block);
        views.set(block, view);
        view.resources.push(plainAddress(change.address));
      }
    }
  }
  return { provisioners: [...views.values()], unreadable };
}

/** The engines run no provisioner to destroy an object that is tainted or deposed, as `create_before_destroy` makes it. */
function phasesOf(
  { address, deposed, change: { actions } }: JsonResourceChange,
  tainted: Set<string>,
): Provisioner['when'][] {
  const destroys = actions[0] === 'delete' && !deposed && !tainted.has(address);
  return [...(destroys ? (['destroy'] as const) : []), ...(actions.includes('create') ? (['create'] as const) : [])];
}

function taintedIn(state: State): Set<string> {
  const tainted = objectsWithDeposed(state).filter(
    ({ instance }) => 'status' in instance && instance.status === 'tainted' && !instance.deposed,
  );
  return new Set(tainted.map(({ address }) => address));
}

function whenOf({ body }: Block): Provisioner['when'] {
  const value = body.attributes.find(({ name }) => name === 'when')?.value;
  // The keyword was once written in quotes, and the engines still take that.
  const keyword = value && (value.kind === 'variable' ? value.name : constantString(value));
  return keyword === 'destroy' ? 'destroy' : 'create';
}

/** Leaves out the `connection`, which is where a password would be. */
function viewOf(block: Block): Provisioner {
  const { filename, start } = rangeOf(block.header);
  const shown = block.body.attributes.filter(({ name }) => name !== 'when' && name !== 'connection');
  return {
    type: block.labels[0] ?? '',
    when: whenOf(block),
    resources: [],
    filename,
    line: start.line,
    arguments: shown.map((attribute) => ({ name: attribute.name, source: sourceOf(attribute) })),
  };
}

/** Without the indentation that its lines share with the argument's name. */
function sourceOf(attribute: Attribute): string {
  const indentation = new RegExp(`\\r?\\n[ \\t]{0,${rangeOf(attribute).start.column - 1}}`, 'g');
  return textOf(attribute.value).trimEnd().replace(indentation, '\n');
}
