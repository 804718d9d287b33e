import type { OpenRun } from './open-run.js';
import { finish } from './run-lifecycle.js';

/** Cancels the run if more of its group have failed than the group tolerates. */
export async function stopIfRolloutFailed(run: OpenRun): Promise<boolean> {
  const { rollout, round } = run.row;
  const { name, failureTolerance = Infinity } = run.block.group ?? {};
  // A run that has begun to apply is let finish.
  if (!rollout || round > 1) return false;
  const failed = await run.tx.run.count({ where: { rollout, status: 'failed' } });
  if (failed <= failureTolerance) return false;
  await finish(
    run,
    'cancelled',
    `The rollout of group "${name}" stopped: ${failed} failed, and it tolerates ${failureTolerance}.`,
  );
  return true;
}

/** No more of a group go at once than could still fail before its rollout stops. */
export async function waitForTurn(run: OpenRun, stage: 'plan' | 'apply'): Promise<boolean> {
  const { rollout, round, id } = run.row;
  const { name, failureTolerance = Infinity, eagerPlan = true } = run.block.group ?? {};
  if (!rollout || round > 1 || eagerPlan !== (stage === 'apply')) return false;

  const others = await run.tx.run.findMany({
    where: { rollout, id: { not: id } },
    select: { status: true, round: true, finishedAt: true },
  });
  const going = others.filter(
    (other) =>
      !other.finishedAt && (eagerPlan ? other.status === 'applying' || other.round > 1 : other.status !== 'queued'),
  );
  const failed = others.filter(({ status }) => status === 'failed');
  if (going.length + failed.length <= failureTolerance) return false;
  run.explain(`Waiting for its turn in group "${name}".`);
  return true;
}
