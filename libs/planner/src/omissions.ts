import { attempt, Blocked, type Facts, type Instance, type UpstreamUse } from '#compiler';
import type { NamedValue, Omission } from '#contracts';
import { formatAddress } from '#stacks';
import { type Draft, fingerprintOf, Fingerprints } from './fingerprints.js';
import type { JobBoard } from './job-board.js';
import { type DeploymentState, jobKey, type RunSetting } from './model.js';
import { originsOf } from './output-origins.js';

/** What this needs of a round's plans. Each method may block. */
interface Plans {
  readonly planned: Facts;
  /** Waits for the plans of the instance's dependencies, and gives their addresses. */
  awaitDependencies(instance: Instance): Iterable<string>;
  /** Undefined if the round does not plan the instance. */
  plannedOutputs(instance: Instance): readonly NamedValue[] | undefined;
  /** Read again under the plan identity. */
  refreshedOutputs(instance: Instance): readonly NamedValue[];
}

export interface Omitted extends Pick<Omission, 'reason'> {
  /** The planned outputs that it is unchanged with. */
  readonly uses?: readonly UpstreamUse[];
}

/** Which instances a round does not plan, and what stands in for their plans. */
export class Omissions {
  readonly #fingerprints?: Fingerprints;
  readonly #decisions = new Map<string, Omitted | Blocked | undefined>();
  readonly #drafts = new Map<string, Draft | undefined>();
  readonly #outputs = new Map<string, readonly NamedValue[]>();
  /** Stored outputs may hold a credential, so no job is compiled with either of these. */
  readonly #stored: Facts;
  readonly #expected: Facts;

  constructor(
    run: RunSetting,
    private readonly state: DeploymentState,
    private readonly board: JobBoard,
    private readonly plans: Plans,
  ) {
    this.#fingerprints = state.tracking && new Fingerprints(run, state.tracking);
    const facts = (outputsOf: (instance: Instance) => readonly NamedValue[]): Facts => ({
      ...plans.planned,
      outputsOf: (instance) => ({ outputs: outputsOf(instance), pending: false }),
    });
    this.#stored = facts((instance) => this.storedOutputs(instance));
    this.#expected = facts((instance) => plans.plannedOutputs(instance) ?? this.storedOutputs(instance));
  }

  /** Undefined for an instance that is to be planned. It blocks until that is known. */
  of(instance: Instance): Omitted | undefined {
    const component = formatAddress(instance.address);
    if (!this.#decisions.has(component))
      this.#decisions.set(
        component,
        attempt(() => this.#decide(instance, component)),
      );
    const decision = this.#decisions.get(component);
    if (!(decision instanceof Blocked)) return decision;
    if (decision.obstacle.kind === 'waiting') throw decision;
    // Its plan meets the same obstacle, and reports it.
    return undefined;
  }

  /** The first step of the instance's fingerprint, if it can have one. */
  draft(instance: Instance): Draft | undefined {
    const component = formatAddress(instance.address);
    if (!this.#drafts.has(component)) {
      const draft = this.#fingerprints?.draft(this.#expected, instance, this.plans.awaitDependencies(instance));
      this.#drafts.set(component, draft);
    }
    return this.#drafts.get(component);
  }

  storedOutputs({ address }: Instance): readonly NamedValue[] {
    const component = formatAddress(address);
    const outputs = this.#outputs.get(component) ?? this.state.stored.get(component)?.outputs ?? [];
    this.#outputs.set(component, outputs);
    return outputs;
  }

  /**
   * The outputs that a job gets from an instance which is left out: all, or the one with this name. Whatever could be a
   * credential of the apply identity, or could have expired, is read again.
   */
  outputsForJob(instance: Instance, name: string | undefined): readonly NamedValue[] {
    return this.storedOutputs(instance)
      .filter((output) => output.name === (name ?? output.name))
      .flatMap((output) => {
        if (!output.sensitive && originsOf(this.#stored, instance, output.name).dataSources.size === 0) return [output];
        return this.plans.refreshedOutputs(instance).filter((fresh) => fresh.name === output.name);
      });
  }

  #decide(instance: Instance, component: string): Omitted | undefined {
    const { tracking, settled, replace } = this.state;
    if (settled.has(component) || replace?.has(component) || this.board.has(jobKey('plan', component)))
      return undefined;
    // Its fingerprint is of the state from before the move.
    if (this.state.stored.get(component)?.moving) return undefined;
    const applied = tracking?.appliedFingerprint(component);
    const draft = applied === undefined ? undefined : this.draft(instance);
    if (!draft || fingerprintOf(draft) !== applied) return undefined;
    return { reason: 'unchanged', uses: draft.uses.filter((use) => this.board.has(jobKey('plan', use.component))) };
  }
}
