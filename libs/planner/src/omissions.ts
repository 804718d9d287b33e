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

/** The types of data sources whose credentials need not be marked as sensitive. */
const MAY_GIVE_CREDENTIALS = /^(external|http)$|auth|client_config|credential|password|secret|token/;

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

  /** Blocks if the selection leaves the instance out, and no apply has given its outputs, or the one with this name. */
  requireApplied(instance: Instance, name?: string): void {
    if (this.state.selection?.has(instance.address) !== false) return;
    const component = formatAddress(instance.address);
    const outputs = this.state.stored.get(component)?.outputs;
    if (outputs && (name === undefined || outputs.some((output) => output.name === name))) return;
    const lack = outputs ? `was last applied without the output "${name}"` : 'has not been applied';
    const detail = `${component} is left out of this run, but ${lack}. Take it into the run, or leave out what needs it.`;
    throw Blocked.at(instance.block.header, 'A component that is left out is needed', detail);
  }

  /** The outputs that a job gets from an instance which is left out: all, or the one with this name. */
  outputsForJob(instance: Instance, name: string | undefined): readonly NamedValue[] {
    this.requireApplied(instance, name);
    return this.storedOutputs(instance)
      .filter((output) => output.name === (name ?? output.name))
      .flatMap((output) =>
        this.#mustBeReadAgain(instance, output)
          ? this.plans.refreshedOutputs(instance).filter((fresh) => fresh.name === output.name)
          : [output],
      );
  }

  /**
   * No plan may hold a credential of the apply identity. An unchanged instance reads as it would in a full plan, so any
   * doubt is enough. An excluded one may be broken or edited, so it is read only for what could be such a credential.
   */
  #mustBeReadAgain(instance: Instance, { name, sensitive }: NamedValue): boolean {
    const { dataSources, unmarked } = originsOf(this.#stored, instance, name);
    if (this.of(instance)?.reason === 'unchanged') return sensitive || dataSources.size > 0;
    return [...dataSources].some((type) => sensitive || unmarked || MAY_GIVE_CREDENTIALS.test(type));
  }

  #decide(instance: Instance, component: string): Omitted | undefined {
    const { tracking, settled, replace, selection } = this.state;
    if (selection?.has(instance.address) === false) return { reason: 'excluded' };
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
