import { Injectable } from '@nestjs/common';
import { ProblemError } from '#contracts';
import { canonicalAddress, parseResourceAddress } from '#planner';
import { Database } from '../database/database.js';
import { managedAddresses, readStateFile } from '../state/state-file.js';
import { StateStore } from '../state/state-store.js';
import type { RunTarget } from './create-runs.js';

const SUGGESTIONS = 10;

/** Finds what `--replace` names. The engines pass over an address that matches nothing. */
@Injectable()
export class Replacements {
  constructor(
    private readonly db: Database,
    private readonly states: StateStore,
  ) {}

  /** Gives each address with its component's in front. */
  async resolve({ name, source }: RunTarget, addresses: readonly string[]): Promise<string[]> {
    const wanted = addresses.map((text) => parseResourceAddress(text) ?? notAnAddress(text));
    const named = wanted.flatMap(({ component }) => component ?? []);
    const address = named.length === wanted.length ? { in: named } : undefined;
    const instances = await this.db.componentInstance.findMany({
      where: { deployment: { stackId: source.stackId, name }, present: true, address },
      select: { address: true, versionId: true },
      orderBy: { address: 'asc' },
    });
    const stored: { component: string; resource: string }[] = [];
    for (const { address: component, versionId } of instances) {
      const resources = versionId ? managedAddresses(readStateFile(await this.states.read(this.db, versionId))) : [];
      for (const each of resources) stored.push({ component, resource: canonicalAddress(each) ?? each });
    }

    const found = wanted.map(({ component, resource }, index) => {
      const candidates = stored.filter((each) => each.component === (component ?? each.component));
      const [match, ...rivals] = candidates.filter((each) => each.resource === resource);
      if (match && rivals.length === 0) return fullAddress(match);
      if (match)
        refuse(`${resource} is in several components of deployment "${name}". Name one: ${list([match, ...rivals])}.`);
      const similar = candidates.filter((each) => each.resource.includes(resource.replace(/\[[^[]*\]$/, '')));
      const hint = candidates.length > 0 ? ` It has: ${list(similar.length > 0 ? similar : candidates)}.` : '';
      return refuse(`Deployment "${name}" has no resource ${addresses[index]} to replace.${hint}`);
    });
    return [...new Set(found)];
  }
}

function fullAddress({ component, resource }: { component: string; resource: string }): string {
  return `${component}.${resource}`;
}

function list(resources: { component: string; resource: string }[]): string {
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
