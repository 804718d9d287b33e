import { Injectable } from '@nestjs/common';
import type { PinnedValues } from '#compiler';
import type { Diagnostic } from '#contracts';
import type { Value } from '#hcl';
import { isReadAsStable } from '#planner';
import { shellWord } from '#printable';
import {
  type DeploymentBlock,
  type DeploymentDeclarations,
  diagnosticAt,
  expressionsFor,
  namesReached,
  type StoreBlock,
  type UpstreamInputBlock,
} from '#stacks';
import { readAccess, type ReadAccess, Settings, type StackRow, type Transaction } from '../../../platform/index.js';
import type { DeploymentName } from '../../deployments/index.js';
import { StackLinks } from '../../stacks/index.js';
import { type Values, Variables } from '../../variable-sets/index.js';

/** Reads what a run takes from variable sets and from upstream stacks. */
@Injectable()
export class OutsideValues {
  constructor(
    private readonly links: StackLinks,
    private readonly settings: Settings,
    private readonly variables: Variables,
  ) {}

  async read(
    tx: Transaction,
    { stack, deployment: { name: currentName } }: { stack: StackRow; deployment: { name: string } },
    declarations: DeploymentDeclarations,
    deployment: DeploymentBlock,
  ): Promise<{ pinned: Omit<PinnedValues, 'planTime'>; diagnostics: Diagnostic[] }> {
    const upstreams: PinnedValues['upstreams'][number][] = [];
    const diagnostics: Diagnostic[] = [];
    const reader = { stack: stack.name, deployment: currentName };
    // The deployments share their files, so a block may well name what is granted to another of them alone.
    const reads = (kind: 'store' | 'upstream_input', name: string): boolean =>
      namesReached(declarations, expressionsFor(declarations, deployment), kind).has(name);
    for (const block of declarations.upstreamInputs.values()) {
      const upstream = await this.links.findUpstream(tx, block.stack);
      const access = upstream && upstream.id !== stack.id ? readAccess(upstream.readers, reader) : 'granted';
      if (access === 'elsewhere' && !reads('upstream_input', block.name)) continue;
      const problem =
        access === 'granted'
          ? (this.#mismatch(block, upstream) ?? (await cycleThrough(tx, this.links, block, stack)))
          : ungrantedUpstream(block, whoLacks(access, reader));
      if (problem) diagnostics.push(problem);
      else if (upstream) upstreams.push({ name: block.name, outputs: this.links.published(upstream).outputs });
    }
    const stores: PinnedValues['stores'][number][] = [];
    for (const block of declarations.stores.values()) {
      // What is pinned goes into plans, so it is never a value for applies.
      const values = await this.variables.read(tx, block, { ...reader, forApply: false });
      if (values === 'elsewhere' && !reads('store', `varset.${block.name}`)) continue;
      if (typeof values === 'string') diagnostics.push(ungrantedSet(block, whoLacks(values, reader)));
      else if (values) stores.push(pinStore(declarations, block, values));
    }
    return { pinned: { stores, upstreams }, diagnostics };
  }

  #mismatch(
    { header, organization, project, stack }: UpstreamInputBlock,
    found: StackRow | null,
  ): Diagnostic | undefined {
    const summary = 'Unknown upstream stack';
    if (!found) return diagnosticAt(header, summary, `There is no stack named "${stack}". Apply that stack first.`);
    const actual = `${this.settings.organization}/${found.project}/${stack}`;
    if (actual === `${organization}/${project}/${stack}`) return undefined;
    const steps = [
      organization !== this.settings.organization && `start the server with --organization ${shellWord(organization)}`,
      project !== found.project && `run: stackd stack set --stack ${stack} --project ${shellWord(project)}`,
    ];
    const detail =
      `The source names ${organization}/${project}/${stack}, but that stack is ${actual}. ` +
      `Both names are in the subjects of identity tokens. Change the source, or ${steps.filter(Boolean).join(' and ')}`;
    return diagnosticAt(header, summary, detail);
  }
}

function pinStore(
  declarations: DeploymentDeclarations,
  { name }: StoreBlock,
  values: Values,
): PinnedValues['stores'][number] {
  const stable = [...values].filter(([key]) => isReadAsStable(declarations, name, key));
  return {
    name,
    keys: [...values.keys()],
    stable: stable.map(([key, value]): [string, Value] => [key, value.reveal()]),
  };
}

interface Lacking {
  title: string;
  /** As a grant names it. */
  reader: string;
}

function whoLacks(access: ReadAccess, { stack, deployment }: DeploymentName): Lacking {
  if (access === 'elsewhere')
    return { title: `Deployment "${deployment}"`, reader: shellWord(`${stack}/${deployment}`) };
  return { title: `Stack "${stack}"`, reader: stack };
}

function ungrantedSet({ header, variableSet }: StoreBlock, { title, reader }: Lacking): Diagnostic {
  const set = 'id' in variableSet ? variableSet.id : variableSet.name;
  const detail = `${title} may not read variable set "${set}". An admin can grant it: stackd varset grant ${shellWord(set)} ${reader}`;
  return diagnosticAt(header, 'Variable set not granted', detail);
}

function ungrantedUpstream({ header, stack }: UpstreamInputBlock, { title, reader }: Lacking): Diagnostic {
  const detail = `${title} may not read the outputs of "${stack}". An admin of that stack can grant them: stackd stack grant ${stack} ${reader}`;
  return diagnosticAt(header, 'Upstream stack not granted', detail);
}

async function cycleThrough(
  tx: Transaction,
  links: StackLinks,
  block: UpstreamInputBlock,
  own: StackRow,
): Promise<Diagnostic | undefined> {
  const routes = new Map([[block.stack, [own.name, block.stack]]]);
  for (const [name, route] of routes) {
    if (name === own.name) {
      return diagnosticAt(
        block.header,
        'Stacks depend on each other',
        `Each would start the other's runs: ${route.join(' reads ')}.`,
      );
    }
    const { upstreams = [] } = (await links.findUpstream(tx, name)) ?? {};
    for (const next of upstreams) if (!routes.has(next)) routes.set(next, [...route, next]);
  }
  return undefined;
}
