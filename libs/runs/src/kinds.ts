import { isPartial, ProblemError, type RunMode, type StartRuns } from '#contracts';

export interface RunTraits {
  /** The API's `operation` and `mode`. */
  readonly operation: StartRuns['operation'];
  readonly mode: RunMode;
  /** Whether it may change a state. If not, it ends with its plan. */
  readonly applies: boolean;
  /** `declared`: if its deployment block says `destroy = true`. */
  readonly destroys: 'never' | 'declared' | 'always';
  /** What may approve it besides a person who has seen the plan: the request, in advance, and the configuration's rules. */
  readonly approvers: readonly ('request' | 'rules')[];
  /** Whether its configuration becomes the deployment's last applied one. */
  readonly appliesConfiguration: boolean;
  /** Whether it plans and publishes `publish_output` blocks. */
  readonly publishes: boolean;
  /** Whether it counts towards its deployment group's failure tolerance. */
  readonly rollsOut: boolean;
  /** Whether it waits for the deployments in `depends_on`, unless it destroys. */
  readonly promotes: boolean;
  readonly waitsForHold: boolean;
}

const PLAN = {
  operation: 'plan',
  mode: 'normal',
  applies: false,
  destroys: 'declared',
  approvers: [],
  appliesConfiguration: false,
  publishes: true,
  rollsOut: false,
  promotes: false,
  waitsForHold: false,
} as const satisfies RunTraits;

const APPLY = {
  operation: 'apply',
  mode: 'normal',
  applies: true,
  destroys: 'declared',
  approvers: ['request', 'rules'],
  appliesConfiguration: true,
  publishes: true,
  rollsOut: true,
  promotes: false,
  waitsForHold: true,
} as const satisfies RunTraits;

/** A deployment whose block was deleted is destroyed with an old configuration, which no longer speaks for the stack. */
const RETIRING = { destroys: 'always', approvers: [], publishes: false, rollsOut: false } as const;

/** Rules are written for changes of the configuration, so they judge no other run. */
const STATE_ONLY = { destroys: 'never', approvers: ['request'], appliesConfiguration: false, rollsOut: false } as const;

const TRAITS = {
  plan: PLAN,
  plan_refresh: { ...PLAN, mode: 'refresh-only', destroys: 'never' },
  plan_retire: { ...PLAN, ...RETIRING },
  drift: { ...PLAN, mode: 'drift', destroys: 'never' },
  apply: { ...APPLY, promotes: true },
  // The deployment has had this configuration, and the way back must be open whatever the others do.
  rollback: { ...APPLY, rollsOut: false },
  refresh: { ...APPLY, ...STATE_ONLY, mode: 'refresh-only' },
  retire: { ...APPLY, ...RETIRING },
  destroy: { ...APPLY, operation: 'destroy', destroys: 'always', approvers: ['request'] },
  destroy_retire: { ...APPLY, ...RETIRING, operation: 'destroy' },
  // Pushing a state is one way to mend what a hold names.
  push: { ...APPLY, ...STATE_ONLY, mode: 'push', publishes: false, waitsForHold: false },
} satisfies Record<string, RunTraits>;

export type RunKind = keyof typeof TRAITS;
export const RUN_KINDS: Readonly<Record<RunKind, RunTraits>> = TRAITS;
export const ALL_RUN_KINDS = Object.keys(TRAITS) as RunKind[];

/** What started a run: a request, a git commit, a change of an upstream stack, or the schedule of drift checks. */
export type RunOrigin = 'request' | 'commit' | 'upstream' | 'schedule';

const RETIRING_KINDS: Partial<Record<RunKind, RunKind>> = {
  plan: 'plan_retire',
  apply: 'retire',
  destroy: 'destroy_retire',
};

interface Request {
  operation: StartRuns['operation'];
  refreshOnly: boolean;
  replace: readonly string[];
  changedOnly?: boolean;
  include?: string[];
  exclude?: string[];
}

export function kindRequested({
  operation,
  refreshOnly,
  replace,
  changedOnly,
  include = [],
  exclude = [],
}: Request): RunKind {
  const asked = Object.entries({
    destroy: operation === 'destroy',
    'only refresh': refreshOnly,
    replace: replace.length > 0,
  }).filter(([, isAsked]) => isAsked);
  const [first, second] = asked.map(([what]) => what);
  if (second) throw new ProblemError('invalid_request', `One run cannot both ${first} and ${second}.`);
  if (changedOnly && (refreshOnly || operation === 'destroy'))
    throw new ProblemError('invalid_request', `One run cannot both ${first} and plan only what changed.`);
  if (!refreshOnly) return operation;
  if (isPartial({ include, exclude }))
    throw new ProblemError('invalid_request', 'One run cannot both only refresh and leave components out.');
  return operation === 'plan' ? 'plan_refresh' : 'refresh';
}

/** What a run of this kind is for a deployment whose block was deleted. */
export function retiringKind(kind: RunKind): RunKind {
  const retiring = RETIRING_KINDS[kind];
  if (!retiring) throw new Error(`A ${kind} run cannot retire a deployment`);
  return retiring;
}

export function destroys(kind: RunKind, block: { destroy?: boolean } | undefined): boolean {
  const { destroys: when } = RUN_KINDS[kind];
  return when === 'always' || (when === 'declared' && block?.destroy === true);
}
