import { attempt, Blocked, type Facts, type Instance, rootScope } from '#compiler';
import type { Diagnostic, NamedValue, RoundPlan } from '#contracts';
import { hasUnknown } from '#hcl';
import { formatAddress, parseAddress, type ProviderSlot } from '#stacks';
import { claimOf } from './claims.js';
import { ComponentPlans } from './component-plans.js';
import { Findings } from './findings.js';
import { JobBoard } from './job-board.js';
import { isUnfinished, type RunSetting, type Schedule } from './model.js';
import type { Decision, RoundInput } from './plan-round.js';
import { describeRound } from './round-plan.js';
import { knownStackOutputs } from './stack-outputs.js';

export interface PushedState {
  readonly component: string;
  /** The provider configurations that the pushed resources belong to. */
  readonly providers: readonly ProviderSlot[];
  /** The blocks of the old root module that have resources, such as `aws_vpc.main` and `module.db`. */
  readonly blocks: readonly string[];
}

type PushDecision = Decision<{ readonly kind: 'planned'; readonly plan: RoundPlan; readonly schedule: Schedule }>;

/**
 * Upgrades a state that was pushed for one instance. The instances that it reads are planned, and never applied, so
 * that states can be pushed in any order.
 */
export function pushRound(
  run: RunSetting,
  round: RoundInput,
  { component, providers, blocks }: PushedState,
): PushDecision {
  const board = new JobBoard(round.jobs);
  const plans = new ComponentPlans({ ...run, applies: false }, round, board);
  const findings = new Findings();
  let dependencies: string[] = [];

  const pushed = findings.track(component, board, () => {
    const plan = attempt(() => {
      const instance = declaredInstance(plans.planned, component);
      dependencies = [...plans.dependencies(instance).keys()];
      findings.report(undeclaredBlocks(instance, blocks));
      return plans.upgraded(instance, providersToConfigure(instance, providers));
    });
    if (plan instanceof Blocked) throw asPushFailure(component, plan, round);
    return plan;
  });
  const outputs = pushed && stackOutputs(plans.planned, round, board, { component, outputs: pushed.outputs });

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

function asPushFailure(component: string, blocked: Blocked, { jobs }: RoundInput): Blocked {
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
  pushed: { component: string; outputs: readonly NamedValue[] },
): NamedValue[] | undefined {
  const outputsOf: Facts['outputsOf'] = ({ address }) => {
    const component = formatAddress(address);
    const outputs = component === pushed.component ? pushed.outputs : round.stored.get(component)?.outputs;
    if (outputs && !outputs.some(({ value }) => hasUnknown(value))) return { outputs, pending: false };
    throw new Blocked({ kind: 'deferred', reason: `${component} has no outputs yet` });
  };
  const outputs = attempt(() => knownStackOutputs({ ...planned, outputsOf }, round, board));
  return outputs instanceof Blocked ? undefined : outputs;
}

function declaredInstance(facts: Facts, component: string): Instance {
  const [address, scope] = [parseAddress(component) ?? [], rootScope(facts.configuration.root)];
  const live = claimOf(facts, address, scope, 'live');
  // Only the claim of a destroy comes with its instance.
  const claim = live.action === 'live' && claimOf(facts, address, scope, 'destroy');
  if (claim && 'instance' in claim) return claim.instance;
  const detail =
    live.action === 'unclaimed' && live.login
      ? `${component} is a login component, which has no state.`
      : `The configuration declares no ${component} for deployment "${facts.deployment.name}". An instance of a block with for_each has its key in brackets, as in component.app["eu"].`;
  throw new Blocked({
    kind: 'failed',
    diagnostics: [{ severity: 'error', summary: 'Unknown component instance', detail, component }],
  });
}

/** The old root module may have known a provider by an alias of its own. The engine rebinds the resources. */
function providersToConfigure({ block }: Instance, inState: readonly ProviderSlot[]): ProviderSlot[] {
  return inState.filter(({ source, alias }) => {
    const passed = block.providers.map(({ slot }) => slot).filter((slot) => slot.source === source);
    return passed.length === 0 || passed.some((slot) => slot.alias === alias);
  });
}

/** The usual cause is a whole root module's state, pushed to a component that is only one of its children. */
function undeclaredBlocks({ address, block }: Instance, inState: readonly string[]): Diagnostic[] {
  const declared = block.module?.blocks.map(({ type, labels }) =>
    (type === 'resource' ? labels : [type, ...labels]).join('.'),
  );
  const undeclared = inState.filter((each) => !declared?.includes(each));
  if (undeclared.length === 0) return [];
  const detail = `The module does not declare ${undeclared.slice(0, 10).join(', ')}${undeclared.length > 10 ? ' and more' : ''}. The next plan destroys what no moved or removed block accounts for. To adopt one child module alone, push again with --module and --force.`;
  return [
    {
      severity: 'warning',
      summary: 'The state has resources that the module lacks',
      detail,
      component: formatAddress(address),
    },
  ];
}
