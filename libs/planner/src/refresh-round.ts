import { attempt, Blocked, rootScope } from '#compiler';
import { type ComponentPlan, countChanges, type Diagnostic, type NamedValue, type ResourceChange } from '#contracts';
import { parseAddress } from '#stacks';
import { claimOf } from './claims.js';
import { ComponentPlans, type PlanResult } from './component-plans.js';
import { Findings } from './findings.js';
import { JobBoard } from './job-board.js';
import { isUnfinished, type RunSetting, type Step } from './model.js';
import type { PlanningDecision, RoundInput } from './plan-round.js';
import { describeRound, outputChanges } from './round-plan.js';
import { knownStackOutputs } from './stack-outputs.js';

/**
 * Refreshes the stored instances, each with the current outputs of its upstream components. Every step is a `keep`:
 * approving stores the states that the plans read, so no apply job runs and no value is ever late.
 */
export function refreshRound(run: RunSetting, round: RoundInput, purpose: 'refresh-only' | 'drift'): PlanningDecision {
  return new RefreshingPass(run, round, purpose).decide();
}

class RefreshingPass {
  readonly #board: JobBoard;
  readonly #plans: ComponentPlans;
  readonly #findings = new Findings();
  readonly #steps: Step[] = [];
  readonly #drift = new Map<string, ResourceChange[]>();

  constructor(
    private readonly run: RunSetting,
    private readonly round: RoundInput,
    private readonly purpose: 'refresh-only' | 'drift',
  ) {
    this.#board = new JobBoard(round.jobs);
    this.#plans = new ComponentPlans(run, { ...round, purpose }, this.#board);
  }

  decide(): PlanningDecision {
    const { stored, storedOutputs, jobs } = this.round;
    for (const [component, { resources, dependencies }] of stored) {
      if (resources === 0 && this.purpose === 'drift') continue;
      if (this.#refresh(component)) this.#steps.push({ component, action: 'keep', after: [], dependencies });
    }
    const outputs = this.purpose === 'drift' ? storedOutputs : this.#stackOutputs();

    const requests = this.#board.requests();
    const pending = requests.length > 0 || [...jobs.values()].some(isUnfinished);
    if (!pending && this.#findings.waiting) throw new Error('The refresh waits for something that no job will give');
    return {
      requests,
      components: [...this.#findings.components.values()].map((progress) => ({
        ...progress,
        dependsOn: [...(stored.get(progress.component)?.dependencies ?? [])],
      })),
      diagnostics: this.#findings.diagnostics,
      outcome: pending || this.#findings.failed ? { kind: pending ? 'pending' : 'failed' } : this.#conclude(outputs),
    };
  }

  #refresh(component: string): PlanResult | undefined {
    const scope = rootScope(this.run.configuration.root);
    // As in a destroy, a block claims every stored instance of its name.
    const claim = attempt(() => claimOf(this.#plans.current, parseAddress(component) ?? [], scope, 'destroy'));
    const target = claim instanceof Blocked ? claim : claim.action === 'destroy' && claim.instance;
    if (!target) {
      if (this.round.stored.get(component)?.resources) this.#findings.report([undeclared(component)]);
      return undefined;
    }
    return this.#findings.track(component, this.#board, () => {
      const plan = target instanceof Blocked ? target : attempt(() => this.#plans.refreshed(target));
      if (plan instanceof Blocked) throw deferralAsFailure(component, plan);
      const { drift } = plan.view;
      this.#drift.set(component, drift);
      return this.purpose === 'drift'
        ? { ...plan, changed: drift.length > 0, view: { drift, resources: [], outputs: [] } }
        : plan;
    });
  }

  /** A deployment that was applied only in part needs refreshing most, so outputs that it lacks do not stop it. */
  #stackOutputs(): readonly NamedValue[] {
    const outputs = attempt(() => knownStackOutputs(this.#plans.current, this.round, this.#board));
    if (!(outputs instanceof Blocked)) return outputs;
    if (outputs.obstacle.kind === 'deferred') {
      const detail = `They cannot be computed without an apply: ${outputs.obstacle.reason}.`;
      this.#findings.report([{ severity: 'warning', summary: "The stack's outputs stay as they are", detail }]);
    } else {
      this.#findings.blocked(undefined, outputs);
    }
    return this.round.storedOutputs;
  }

  #conclude(outputs: readonly NamedValue[]): PlanningDecision['outcome'] {
    const { number, jobs, storedOutputs } = this.round;
    const schedule = { steps: this.#steps, deferred: [], decisive: [], outputs };
    const plan = describeRound(number, schedule, jobs, outputChanges(storedOutputs, outputs));
    if (this.purpose === 'refresh-only') return { kind: 'planned', schedule, plan, outputs };
    // Drift alone: an output can differ at every read, as a token does.
    const components = [...this.#drift].map(([component, drift]): ComponentPlan => {
      return { component, mode: 'normal', changed: drift.length > 0, drift, resources: [], outputs: [] };
    });
    const changed = components.some((each) => each.changed);
    return { kind: 'planned', schedule, plan: { ...plan, components, changed, counts: countChanges([]) } };
  }
}

function undeclared(component: string): Diagnostic {
  const detail = `${component} has resources, but this configuration has no module to read them with.`;
  return { severity: 'warning', summary: 'Component not refreshed', detail, component };
}

/** A refresh has only one round, so nothing can be deferred. */
function deferralAsFailure(component: string, blocked: Blocked): Blocked {
  if (blocked.obstacle.kind !== 'deferred') return blocked;
  const detail = `${component} cannot be read without an apply: ${blocked.obstacle.reason}.`;
  return new Blocked({
    kind: 'failed',
    diagnostics: [{ severity: 'error', summary: 'Cannot refresh component', detail, component }],
  });
}
