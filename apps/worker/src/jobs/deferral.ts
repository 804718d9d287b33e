import { type Deferral, type Diagnostic, hasErrors, type PlanTask } from '#contracts';
import { isDeferral, isRefusedMove, keepOutputs, mayNeedGateway, PartialPlan, type PlanOptions } from '#engine';
import type { State } from '#tfstate';
import { type EnginePlan, PlanFailure, planWithEngine } from './engine-plan.js';
import type { PreparedJob } from './job.js';

type Deferred = Omit<Deferral, 'component'>;

/** All of a component, a part of it, or none. */
export type Plannable = { lacksOutputs?: boolean } & (
  { found: EnginePlan; deferral?: Deferred } | { found?: undefined; deferral: Deferred }
);

const REASONS = {
  partial: 'only a part of it can be planned yet',
  nothing: 'it has no change that can be applied yet',
  replace: 'a run that replaces its resources must plan all of it at once',
  move: 'a resource that moves is deferred, and a partial plan cannot leave a move out',
  unsafe: 'the part that can be planned cannot be applied without the rest',
};

const NEEDS_GATEWAY: Diagnostic = {
  severity: 'error',
  summary: 'Deferring a resource needs the provider gateway',
  detail:
    'If this run creates the definition, its resources have to wait for the next round, and a provider can only ask for that through the gateway. ' +
    'Start the worker with --gateway on, or apply the definition first.',
};

/** Plans all of a component or, if only deferrals keep the engine from that, the part that can be applied first. */
export async function planOrDefer(job: PreparedJob, task: PlanTask, stored: State | undefined): Promise<Plannable> {
  const whole = await attempt(job, 'normal', { replace: task.replace }, isDeferral);
  if ('found' in whole) return whole;
  const { failure, errors } = whole;
  if (!failure.written) {
    for (const error of errors) job.transcript.add(error);
    throw failure;
  }

  const partial = new PartialPlan(failure.written.planned, errors);
  const deferAll = (reason: string): Plannable => ({ deferral: { reason, resources: partial.deferredBy() } });
  const { targets } = partial;
  if (targets.length === 0) return deferAll(REASONS.nothing);
  // The next round would replace them again.
  if (task.replace?.length) return deferAll(REASONS.replace);

  job.transcript.note('\nSome resources have to wait for a later round. Planning the others.\n');
  const outputs = task.outputs.map(({ name }) => name);
  using _ = keepOutputs(job.directory.layout.root, outputs, stored);
  const part = await attempt(job, 'normal', { targets }, (error) => isDeferral(error) || isRefusedMove(error));
  if (!('found' in part)) return deferAll(part.errors.some(isRefusedMove) ? REASONS.move : REASONS.unsafe);
  // Only the first plan computed the sensitive outputs.
  const found = { ...part.found, secrets: [...failure.written.secrets, ...part.found.secrets] };
  if (!partial.isRespectedBy(found.planned)) return deferAll(REASONS.unsafe);
  return { found, deferral: { reason: REASONS.partial, resources: partial.deferredBy(found.planned) } };
}

/** The engines refresh before a destroy by planning the whole module, which fails while a part of it is deferred. */
export async function planDestroy(job: PreparedJob): Promise<EnginePlan> {
  const refreshed = await attempt(job, 'destroy', {}, isDeferral);
  if ('found' in refreshed) return refreshed.found;
  job.transcript.note('\nSome resources cannot be planned, so this destroy is planned from the state as it is.\n');
  return planWithEngine(job, 'destroy', { refresh: false });
}

/** Throws if the plan has any but the expected errors, which are not reported. */
export async function attempt(
  job: PreparedJob,
  mode: 'normal' | 'destroy' | 'refresh-only',
  options: PlanOptions,
  isExpected: (error: Diagnostic) => boolean,
): Promise<{ found: EnginePlan } | { failure: PlanFailure; errors: readonly Diagnostic[] }> {
  const { transcript } = job;
  using diverted = transcript.divert(isExpected);
  try {
    return { found: await planWithEngine(job, mode, { ...options, allowDeferral: mode !== 'refresh-only' }) };
  } catch (failure) {
    if (mode === 'normal' && job.served.length === 0 && transcript.diagnostics.some(mayNeedGateway))
      transcript.add(NEEDS_GATEWAY);
    if (!(failure instanceof PlanFailure) || hasErrors(transcript.diagnostics) || job.signal.aborted) throw failure;
    return { failure, errors: diverted.errors };
  }
}
