import { Injectable } from '@nestjs/common';
import { ProblemError } from '#contracts';
import { canonicalAddress, parseResourceAddress } from '#planner';
import { fullAddress } from '#runs';
import { managedObjects } from '#tfstate';
import { Database } from '../../../platform/index.js';
import { DeploymentStore, InstanceRecords, StateStore } from '../../deployments/index.js';
import type { RunTarget } from '../machine/run-creator.js';

const SUGGESTIONS = 10;

/** Finds what `--replace` names. The engines pass over an address that matches nothing. */
@Injectable()
export class Replacements {
  constructor(
    private readonly db: Database,
    private readonly states: StateStore,
    private readonly deployments: DeploymentStore,
    private readonly records: InstanceRecords,
  ) {}

  /** Gives each address with its component's in front. */
  async resolve({ name, source }: RunTarget, addresses: readonly string[]): Promise<string[]> {
    const wanted = addresses.map((text) => parseResourceAddress(text) ?? notAnAddress(text));
    const named = wanted.flatMap(({ component }) => component ?? []);
    const [deployment] = await this.deployments.ofStack(this.db, source.stackId, [name]);
    const only = named.length === wanted.length ? named : undefined;
    const instances = deployment ? await this.records.list(this.db, deployment.id, only) : [];
    const stored: { component: string; address: string }[] = [];
    for (const { address: component, versionId } of instances) {
      const objects = versionId ? managedObjects(await this.states.skim(this.db, versionId)) : [];
      for (const { address } of objects) stored.push({ component, address: canonicalAddress(address) ?? address });
    }

    const found = wanted.map(({ component, resource }, index) => {
      const candidates = stored.filter((each) => each.component === (component ?? each.component));
      const [match, ...rivals] = candidates.filter((each) => each.address === resource);
      if (match && rivals.length === 0) return fullAddress(match);
      if (match)
        refuse(`${resource} is in several components of deployment "${name}". Name one: ${list([match, ...rivals])}.`);
      const similar = candidates.filter((each) => each.address.includes(resource.replace(/\[[^[]*\]$/, '')));
      const hint = candidates.length > 0 ? ` It has: ${list(similar.length > 0 ? similar : candidates)}.` : '';
      return refuse(`Deployment "${name}" has no resource ${addresses[index]} to replace.${hint}`);
    });
    return [...new Set(found)];
  }
}

function list(resources: { component: string; address: string }[]): string {
  const rest = resources.length - SUGGESTIONS;
  return resources.slice(0, SUGGESTIONS).map(fullAddress).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

function refuse(detail: string): never {
  throw new ProblemError('unknown_resource', detail);
}

function notAnAddress(text: string): never {
  throw new ProblemError(
    'invalid_request',
    `${text} is not the address of a resource, such as component.app.aws_instance.web[0].`,
  );
}
