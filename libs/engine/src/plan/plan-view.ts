import { type PlanView, type ResourceChange, ROOT_MODULE } from '#contracts';
import { diffOutput, diffResource, type MaskedJson } from '#diff';
import { isOwnOutput, plainAddress } from '../addresses.js';
import { onlyFillsBlanks } from './blanks.js';
import { viewOfInvocations } from './invocations.js';
import { masksAnything } from './masks.js';
import type { JsonChange, JsonPlan, JsonResourceChange } from './plan-json.js';
import type { Schemas } from './resource-schema.js';
import { writeOnlyArguments } from './write-only.js';
import { MIN_SECRET_LENGTH } from '../secret-forms.js';
import { sensitiveStringsOfChange } from '../sensitive.js';

export function viewOfPlan(plan: JsonPlan, schemas: Schemas): PlanView {
  const root = plan.configuration?.root_module;
  return {
    // A refresh-only plan has no changes, and lists its moves as drift.
    resources: (plan.resource_changes ?? movesIn(plan.resource_drift ?? []))
      .filter((resource) => resource.mode !== 'ephemeral')
      .filter((resource) => acts(resource.change) || movedFrom(resource) || resource.change.importing)
      .map((resource) => viewOfResource(resource, writeOnlyArguments(resource, root, schemas))),
    drift: (plan.resource_drift ?? [])
      .filter(({ change }) => acts(change) && !onlyFillsBlanks(change))
      .map((resource) => viewOfResource(resource, [])),
    outputs: Object.entries(plan.output_changes ?? {})
      .filter(([name, change]) => acts(change) && !isOwnOutput(name))
      .map(([name, change]) => ({
        name,
        diff: diffOutput(
          change.actions.includes('create') ? undefined : before(change),
          change.actions.includes('delete') ? undefined : after(change),
        ),
      })),
    invocations: viewOfInvocations(plan.action_invocations ?? []),
  };
}

/** The engine counts a new record of the inputs as a change, but one that is known can be stored without an apply. */
export function changesOnlyKnownOwnOutputs(plan: JsonPlan, view: PlanView): boolean {
  const outputs = Object.entries(plan.output_changes ?? {}).filter(([, change]) => acts(change));
  return (
    view.resources.length === 0 &&
    outputs.length > 0 &&
    outputs.every(
      ([name, change]) =>
        isOwnOutput(name) && !(name === ROOT_MODULE.inputsOutput && masksAnything(change.after_unknown)),
    )
  );
}

function viewOfResource(resource: JsonResourceChange, writeOnly: string[]): ResourceChange {
  const { change } = resource;
  const secrets = new Set(sensitiveStringsOfChange(change).filter(({ length }) => length >= MIN_SECRET_LENGTH));
  const importedId = change.importing?.id;
  return {
    address: plainAddress(resource.address),
    mode: resource.mode === 'data' ? 'data' : 'managed',
    type: resource.type,
    name: resource.name,
    actions: change.actions,
    reason: resource.action_reason,
    movedFrom: movedFrom(resource),
    importing: change.importing && { id: importedId && secrets.has(importedId) ? undefined : importedId },
    deposed: resource.deposed,
    diff: diffResource({
      before: change.before ? before(change) : undefined,
      after: change.after ? after(change) : undefined,
      replacePaths: (change.replace_paths ?? []).map((path) => path.map(String)),
      writeOnly,
      secrets,
    }),
  };
}

function movesIn(drift: JsonResourceChange[]): JsonResourceChange[] {
  return drift.filter(movedFrom).map((each) => ({ ...each, change: { actions: ['no-op'] } }));
}

function movedFrom({ address, previous_address: previous }: JsonResourceChange): string | undefined {
  return previous && previous !== address ? plainAddress(previous) : undefined;
}

function acts({ actions }: JsonChange): boolean {
  return actions.some((action) => action !== 'no-op');
}

function before(change: JsonChange): MaskedJson {
  return { value: change.before, sensitive: change.before_sensitive };
}

function after(change: JsonChange): MaskedJson {
  return { value: change.after, sensitive: change.after_sensitive, unknown: change.after_unknown };
}
