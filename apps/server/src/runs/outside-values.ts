import { Injectable } from '@nestjs/common';
import type { PinnedValues } from '#compiler';
import type { Diagnostic } from '#contracts';
import type { Value } from '#hcl';
import { isReadAsStable } from '#planner';
import { diagnosticAt, type DeploymentDeclarations, type UpstreamInputBlock } from '#stacks';
import type { Transaction } from '../database/database.js';
import type { Stack } from '../database/generated/client.js';
import { Sealer } from '../encryption/sealer.js';
import { Settings } from '../settings.js';
import { VariableSetsService } from '../variable-sets/variable-sets.service.js';
import { openPublished } from './published-outputs.js';

/** Reads what a run takes from variable sets and from upstream stacks. */
@Injectable()
export class OutsideValues {
  constructor(
    private readonly sealer: Sealer,
    private readonly settings: Settings,
    private readonly variableSets: VariableSetsService,
  ) {}

  async read(
    tx: Transaction,
    stack: Stack,
    declarations: DeploymentDeclarations,
  ): Promise<{ pinned: PinnedValues; diagnostics: Diagnostic[] }> {
    const upstreams: PinnedValues['upstreams'][number][] = [];
    const diagnostics: Diagnostic[] = [];
    for (const block of declarations.upstreamInputs.values()) {
      const upstream = await tx.stack.findUnique({ where: { name: block.stack } });
      const problem = this.#mismatch(block, upstream) ?? (await cycleThrough(tx, block, stack));
      if (problem) diagnostics.push(problem);
      else if (upstream) upstreams.push({ name: block.name, outputs: openPublished(this.sealer, upstream) });
    }
    return { pinned: { stores: await this.#stores(tx, declarations), upstreams }, diagnostics };
  }

  async #stores(tx: Transaction, declarations: DeploymentDeclarations): Promise<PinnedValues['stores']> {
    const stores: PinnedValues['stores'][number][] = [];
    for (const { name, variableSet, category } of declarations.stores.values()) {
      const values = await this.variableSets.read(tx, variableSet, category);
      if (!values) continue;
      const stable = [...values].filter(([key]) => isReadAsStable(declarations, name, key));
      stores.push({
        name,
        keys: [...values.keys()],
        stable: stable.map(([key, value]): [string, Value] => [key, value.reveal()]),
      });
    }
    return stores;
  }

  #mismatch({ header, organization, project, stack }: UpstreamInputBlock, found: Stack | null): Diagnostic | undefined {
    const summary = 'Unknown upstream stack';
    if (!found) return diagnosticAt(header, summary, `There is no stack named "${stack}". Apply that stack first.`);
    const actual = `${this.settings.organization}/${found.project}/${stack}`;
    if (actual === `${organization}/${project}/${stack}`) return undefined;
    const detail =
      `The source names ${organization}/${project}/${stack}, but that stack is ${actual}. ` +
      'Set the server\'s organization with --organization, and the stack\'s project with "stackd stack set --project".';
    return diagnosticAt(header, summary, detail);
  }
}

async function cycleThrough(tx: Transaction, block: UpstreamInputBlock, own: Stack): Promise<Diagnostic | undefined> {
  const routes = new Map([[block.stack, [own.name, block.stack]]]);
  for (const [name, route] of routes) {
    if (name === own.name) {
      return diagnosticAt(
        block.header,
        'Stacks depend on each other',
        `Each would start the other's runs: ${route.join(' reads ')}.`,
      );
    }
    const { upstreams = [] } = (await tx.stack.findUnique({ where: { name }, select: { upstreams: true } })) ?? {};
    for (const next of upstreams) if (!routes.has(next)) routes.set(next, [...route, next]);
  }
  return undefined;
}
