import type { DeferredResource, Diagnostic } from '#contracts';
import { plainAddress, wrapAddress } from '../addresses.js';
import { objectsWithDeposed } from '../forget.js';
import { CREATE_THEN_DELETE, DELETE, DELETE_THEN_CREATE, FORGET, NO_OP, type StoredResource } from '../plan/archive.js';
import { readInstanceAddress } from '../plan/instance-address.js';
import type { PlanFile } from '../plan/plan-file.js';
import { resourceKey } from '../plan/provisioner-blocks.js';
import { deferralReason, UNKNOWN_IMPORT } from './errors.js';
import { ReferenceGraph } from './reference-graph.js';
import { targetsFor } from './targets.js';

const REMOVALS = [DELETE, FORGET];
const REPLACEMENTS = [DELETE_THEN_CREATE, CREATE_THEN_DELETE];

/** A planned change of a managed resource. `node` is its block, as `ReferenceGraph` names it. */
type Change = Pick<StoredResource, 'address' | 'previousAddress' | 'deposed' | 'change'> & { node: string };

/**
 * Divides a component into what can be applied now and what has to wait, from a plan that failed only for deferrals.
 * Such a plan still lists every change that could be planned.
 */
export class PartialPlan {
  readonly #graph: ReferenceGraph;
  readonly #changes: Change[];
  /** The stored objects, each with the blocks that it depended on when it was last applied. */
  readonly #objects: { address: string; dependencies: readonly string[] }[];
  /** By address, why each is deferred. */
  readonly #reasons = new Map<string, string>();
  /** The blocks with a deferred instance. */
  readonly #incomplete = new Set<string>();
  /** The blocks that depend on those, each with the address that it waits for. */
  readonly #waiting = new Map<string, string>();

  constructor(failed: PlanFile, errors: readonly Diagnostic[]) {
    this.#graph = new ReferenceGraph(failed.archive);
    this.#changes = changesIn(failed);
    this.#objects = objectsWithDeposed(failed.upgradedState()).map(({ address, instance }) => ({
      address,
      dependencies: instance.dependencies ?? [],
    }));
    this.#deferFailed(errors);
    for (const { address, node, deposed, change } of this.#changes) {
      // A deposed object shares its address with the current one, so it cannot be left out on its own.
      if (REMOVALS.includes(change.action) && !deposed)
        this.#defer(address, node, 'its removal waits until all of the component can be planned');
    }
    this.#deferDeletionsInUse();
  }

  /** The addresses to plan, within the component's module. None if they would change nothing. */
  get targets(): string[] {
    const ready = this.#ready();
    if (!ready.some(changesAnything)) return [];
    return targetsFor(
      ready.map((each) => ({
        address: plainAddress(each.address),
        movedFrom: hasMoved(each) ? plainAddress(each.previousAddress) : undefined,
        changes: changesAnything(each),
        isSingledOut: this.#incomplete.has(each.node),
      })),
    );
  }

  /** Whether a plan of the targets spares all that has to wait. An engine adds to them whatever they depend on. */
  isRespectedBy(plan: PlanFile): boolean {
    const changes = changesIn(plan);
    const users = this.#usersBesides(this.#ready());
    return changes.every((each) => !this.#reasons.has(each.address) && !userOf(each, users));
  }

  /** What is left after this plan of the targets. Without one, only what cannot be planned or applied yet. */
  deferredBy(plan?: PlanFile): DeferredResource[] {
    const reasons = new Map(this.#reasons);
    const dependsOn = (cause: string): string => `it depends on ${plainAddress(cause)}, which is deferred`;
    const planned = new Set(this.#changes.map(({ node }) => node));
    for (const [node, cause] of this.#waiting) {
      const isUnlisted = this.#graph.resources.has(node) && !planned.has(node) && !reasons.has(node);
      if (isUnlisted) reasons.set(node, dependsOn(cause));
    }
    const included = plan && new Set(changesIn(plan).map(({ address }) => address));
    for (const { address, node } of this.#changes.filter(changesAnything)) {
      if (reasons.has(address) || included?.has(address)) continue;
      const cause = this.#waiting.get(node);
      if (cause) reasons.set(address, dependsOn(cause));
      else if (included) reasons.set(address, 'a partial plan has no room for more resources');
    }
    return [...reasons]
      .map(([address, reason]) => ({ address: plainAddress(address), reason }))
      .sort((a, b) => (a.address < b.address ? -1 : 1));
  }

  #deferFailed(errors: readonly Diagnostic[]): void {
    const planned = new Set(
      this.#changes.filter(({ change }) => !REMOVALS.includes(change.action)).map(({ node }) => node),
    );
    for (const error of errors) {
      const reason = deferralReason(error);
      if (!reason) continue;
      if (error.resource) {
        const address = wrapAddress(error.resource);
        this.#defer(address, nodeOf(address), reason);
        continue;
      }
      const nodes = error.range ? this.#graph.nodesAt(error.range) : [];
      const unplanned = nodes.filter(({ node }) => !planned.has(node));
      // Terraform blames an unknown id on the for_each that the compiler gives every import.
      for (const { node, isImport } of unplanned.length > 0 ? unplanned : nodes)
        this.#defer(node, node, isImport ? UNKNOWN_IMPORT : reason);
    }
  }

  /** Deferring one leaves more objects as they are, and those may use others. */
  #deferDeletionsInUse(): void {
    for (let before = -1; before !== this.#reasons.size;) {
      before = this.#reasons.size;
      const ready = this.#ready();
      const users = this.#usersBesides(ready);
      for (const change of ready) {
        const user = userOf(change, users);
        if (!user) continue;
        const reason = `replacing it would delete what ${plainAddress(user)} still uses, which is deferred`;
        this.#defer(change.address, change.node, reason);
      }
    }
  }

  #defer(address: string, node: string, reason: string): void {
    if (!this.#reasons.has(address)) this.#reasons.set(address, reason);
    if (this.#incomplete.has(node)) return;
    this.#incomplete.add(node);
    for (const dependant of this.#graph.dependantsOf(node)) {
      if (dependant !== node && !this.#waiting.has(dependant)) this.#waiting.set(dependant, address);
    }
  }

  #ready(): Change[] {
    return this.#changes.filter(({ address, node }) => !this.#reasons.has(address) && !this.#waiting.has(node));
  }

  /** By block, an object that depends on it and is not among these changes. */
  #usersBesides(changes: readonly Change[]): Map<string, string> {
    const planned = new Set(changes.map(({ address }) => address));
    const left = this.#objects.filter(({ address }) => !planned.has(address));
    return new Map(left.flatMap(({ address, dependencies }) => dependencies.map((node) => [node, address] as const)));
  }
}

/** Whether the module has a `resource` block of which the state has no object. */
export function lacksResources(plan: PlanFile): boolean {
  const stored = new Set(objectsWithDeposed(plan.upgradedState()).map(({ address }) => nodeOf(address)));
  return [...new ReferenceGraph(plan.archive).resources].some((node) => !stored.has(node));
}

function changesIn({ archive }: PlanFile): Change[] {
  return archive.plan.resources
    .filter(({ address }) => readInstanceAddress(address).mode === 'managed')
    .map(({ address, previousAddress, deposed, change }) => ({
      address,
      previousAddress,
      deposed,
      change,
      node: nodeOf(address),
    }));
}

/** An object that still uses what this change deletes. */
function userOf({ node, previousAddress, change }: Change, users: ReadonlyMap<string, string>): string | undefined {
  if (change.action !== DELETE && !REPLACEMENTS.includes(change.action)) return undefined;
  return users.get(node) ?? (previousAddress ? users.get(nodeOf(previousAddress)) : undefined);
}

function nodeOf(address: string): string {
  const { calls, mode, type, name } = readInstanceAddress(address);
  return resourceKey(calls, mode === 'managed' ? type : `${mode}.${type}`, name);
}

function hasMoved({ address, previousAddress }: Change): boolean {
  return previousAddress !== '' && previousAddress !== address;
}

function changesAnything(resource: Change): boolean {
  return resource.change.action !== NO_OP || resource.change.importing !== null || hasMoved(resource);
}
