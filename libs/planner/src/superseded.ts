import { rootScope } from '#compiler';
import { parseAddress } from '#stacks';
import { claimOf } from './claims.js';
import { ComponentPlans, type PlanResult } from './component-plans.js';
import { JobBoard } from './job-board.js';
import type { DeploymentState, JobRequest, RoundJobs, RunSetting } from './model.js';

/** The configuration that a rollback leaves. */
export interface Superseded {
  readonly configurationId: string;
  readonly setting: RunSetting;
}

const PREFIX = 'superseded ';

/** The jobs that run the code of the run's own configuration. */
export function ownJobs(jobs: RoundJobs): RoundJobs {
  return new Map([...jobs].filter(([, { spec }]) => !spec.configurationId));
}

/**
 * An earlier configuration cannot have a removed block for a component that was added later. So a rollback destroys
 * such a component with the configuration that it leaves, which has its module and its providers.
 */
export class SupersededPlans {
  readonly board: JobBoard;
  readonly #plans: ComponentPlans;

  constructor(
    private readonly superseded: Superseded,
    { stored, settled, jobs }: DeploymentState & { readonly jobs: RoundJobs },
  ) {
    const theirs = [...jobs].filter(([, { spec }]) => spec.configurationId);
    this.board = new JobBoard(
      new Map(theirs.map(([key, job]) => [key.startsWith(PREFIX) ? key.slice(PREFIX.length) : key, job])),
    );
    this.#plans = new ComponentPlans(superseded.setting, { stored, settled }, this.board);
  }

  /** Undefined if that configuration does not know the instance either. */
  removal(component: string): PlanResult | undefined {
    const scope = rootScope(this.superseded.setting.configuration.root);
    const claim = claimOf(this.#plans.current, parseAddress(component) ?? [], scope, 'destroy');
    return 'instance' in claim ? this.#plans.removal(claim.instance, claim.action) : undefined;
  }

  /** A removal keeps its key, by which the round is described and applied. The jobs that it needs keep out of the run's way. */
  requests(): JobRequest[] {
    const { configurationId } = this.superseded;
    return this.board.requests().map(({ key, spec, priority }) => ({
      key: spec.kind === 'plan' && spec.mode !== 'refresh' ? key : PREFIX + key,
      spec: { ...spec, configurationId },
      priority,
    }));
  }
}
