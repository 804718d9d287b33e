import { Blocked, attempt, type Facts } from '#compiler';
import type { NamedValue, RoundPlan } from '#contracts';
import { hasUnknown } from '#hcl';
import { formatAddress, type ProviderSlot } from '#stacks';
import { declaredInstance, providersToConfigure, undeclaredBlocks } from './adoption-fit.js';
import { ComponentPlans } from './component-plans.js';
import { Findings } from './findings.js';
import { JobBoard } from './job-board.js';
import { isUnfinished, type RunSetting, type Schedule } from './model.js';
import type { Decision, RoundInput } from './plan-round.js';
import { describeRound } from './round-plan.js';
import { knownStackOutputs } from './stack-outputs.js';

export interface Adoption {
  readonly component: string;
  /** The provider configurations that the pushed resources belong to. */
  readonly providers: readonly ProviderSlot[];
  /** The blocks of the old root module that have resources, such as `aws_vpc.main` and `module.db`. */
  readonly blocks: readonly string[];
}

type AdoptionDecision = Decision<{ readonly kind: 'planned'; readonly plan: RoundPlan; readonly schedule: Schedule }>;

/**
 * Upgrades a state that was pushed for one instance. The instances that it reads are planned, and never applied, so
 * that states can be pushed in any order.
 */
export function adoptionRound(
  run: RunSetting,
  round: RoundInput,
  { component, providers, blocks }: Adoption,
): AdoptionDecision {
  const board = new JobBoard(round.jobs);
  const plans = new ComponentPlans({ ...run, applies: false }, round, board);
  const findings = new Findings();
  let dependencies: string[] = [];

  const adopted = findings.track(component, board, () => {
    const plan = attempt(() => {
      const instance = declaredInstance(plans.planned, component);
      dependencies = [...plans.dependencies(instance).keys()];
      findings.report(undeclaredBlocks(instance, blocks));
      return plans.adopted(instance, providersToConfigure(instance, providers));
    });
    if (plan instanceof Blocked) throw explained(component, plan, round);
    return plan;
  });
  const outputs = adopted && stackOutputs(plans.planned, round, board, { component, outputs: adopted.outputs });

  const requests = board.requests();
  const pending = requests.length > 0 || [...round.jobs.values()].some(isUnfinished);
  if (!pending && findings.waiting) throw new Error('The push waits for something that no job will give');
  const steps = [{ component, action: 'keep', after: [], dependencies }] as const;
  const schedule = { steps, deferred: [], decisive: [], outputs };
  return {
    requests,
    components: [...findings.components.values()].map((progress) => ({ ...progress, dependsOn: dependencies })),
    diagnostics: findings.diagnostics,
    outcome:
      pending || findings.failed
        ? { kind: pending ? 'pending' : 'failed' }
        : { kind: 'planned', schedule, plan: describeRound(round.number, schedule, round.jobs, []) },
  };
}

function explained(component: string, blocked: Blocked, { jobs }: RoundInput): Blocked {
  const { obstacle } = blocked;
  if (obstacle.kind !== 'deferred' && obstacle.kind !== 'skipped') return blocked;
  const detail = `The state of ${component} cannot be read yet: ${obstacle.reason}. Push the states of the components that it depends on first.`;
  const failed = obstacle.kind === 'skipped' ? [...jobs.values()].filter(({ status }) => status === 'failed') : [];
  const causes = failed.flatMap(({ result }) => result?.diagnostics ?? []);
  return new Blocked({
    kind: 'failed',
    diagnostics: [...causes, { severity: 'error', summary: 'Cannot adopt the state', detail, component }],
  });
}

/** Undefined until every instance that they read has a state. The first plan after the last push is then empty. */
function stackOutputs(
  planned: Facts,
  round: RoundInput,
  board: JobBoard,
  adopted: { component: string; outputs: readonly NamedValue[] },
): NamedValue[] | undefined {
  const outputsOf: Facts['outputsOf'] = ({ address }) => {
    const component = formatAddress(address);
    const outputs = component === adopted.component ? adopted.outputs : round.stored.get(component)?.outputs;
    if (outputs && !outputs.some(({ value }) => hasUnknown(value))) return { outputs, pending: false };
    throw new Blocked({ kind: 'deferred', reason: `${component} has no outputs yet` });
  };
  const outputs = attempt(() => knownStackOutputs({ ...planned, outputsOf }, round, board));
  return outputs instanceof Blocked ? undefined : outputs;
}
