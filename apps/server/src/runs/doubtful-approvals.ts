import type { Approval, RoundPlan } from '#contracts';
import { someOf } from '#report';
import { audit, SYSTEM } from '../audit/audit.js';
import { fullAddress } from '../holds/hold-text.js';
import type { OpenRun } from './open-run.js';
import type { Rounds } from './rounds.js';
import { releaseDeployment } from './run-lifecycle.js';

/** Sends an approved plan back to a person if it may create what exists, and its approver could not have known. */
export async function withdrawDoubtfulApproval(run: OpenRun, rounds: Rounds): Promise<boolean> {
  const { tx, row } = run;
  if (row.wasAtRisk.length === 0 && !row.deployment.restored) return false;
  const created = (await rounds.plans(tx, row.id, row.round)).flatMap(creationsIn);
  const approval = (await rounds.approvals(tx, row.id)).at(-1);
  const reason = (await afterHold(run, created)) ?? (await afterRestore(run, created, approval));
  if (!reason) return false;

  await rounds.withdrawApproval(tx, row.id, row.round);
  const details = { run: row.id, deployment: row.deployment.name, round: row.round, reason };
  await audit(tx, { actor: SYSTEM, action: 'run.approval_withdrawn', stack: row.stack.name, details });
  run.moveTo('awaiting_approval', reason);
  await releaseDeployment(run);
  return true;
}

function creationsIn({ components }: RoundPlan): string[] {
  return components.flatMap(({ component, resources }) =>
    resources
      .filter(({ actions }) => actions.includes('create'))
      .map(({ address }) => fullAddress({ component, address })),
  );
}

async function afterHold({ tx, row }: OpenRun, created: readonly string[]): Promise<string | undefined> {
  const wasAtRisk = new Set(row.wasAtRisk);
  const again = created.filter((address) => wasAtRisk.delete(address));
  if (again.length === 0) return undefined;
  // The next approval is given in the knowledge of these.
  await tx.run.updateMany({ where: { id: row.id }, data: { wasAtRisk: [...wasAtRisk] } });
  return (
    `This run was started before the hold ended, and would create what was at risk: ${someOf(again)}. ` +
    'Approve it if that does not exist. Otherwise discard it, and import.'
  );
}

async function afterRestore(
  { tx, row }: OpenRun,
  created: readonly string[],
  approval: Approval | undefined,
): Promise<string | undefined> {
  if (!row.deployment.restored || created.length === 0) return undefined;
  const isOfCommit = (await tx.gitCommit.count({ where: { runIds: { has: row.id } } })) > 0;
  if (approval?.approver && !(isOfCommit && approval.approver === row.author)) {
    await tx.deployment.updateMany({ where: { id: row.deploymentId }, data: { restored: false } });
    return undefined;
  }
  return (
    'The database was restored or moved, so the state may lack what was applied since the copy was made. ' +
    'Approve this plan if what it creates does not exist.'
  );
}
