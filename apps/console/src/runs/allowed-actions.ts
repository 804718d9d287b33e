import { conflictOfInterest, roleToCancel } from '#approval';
import { isFinal, type Run } from '#contracts';
import { useDeployment, useStack } from '../api/queries.js';
import { useViewer } from '../session/permissions.js';

interface AllowedActions {
  mayApprove: boolean;
  mayDiscard: boolean;
  mayCancel: boolean;
  /** Why the viewer cannot approve a run that awaits approval. A lock or a hold has its own notice. */
  approvalRefusal: string | undefined;
}

/** What the viewer can do with a run now. */
export function useAllowedActions(run: Run): AllowedActions {
  const { stack, deployment, status } = run;
  const { actor, may } = useViewer();
  const policy = useStack(stack).data;
  const { lock, hold } = useDeployment(run).data ?? {};
  const isApprover = may('approve', stack, deployment);
  const isWaiting = status === 'awaiting_approval';
  const conflict = policy && conflictOfInterest(run, policy, actor);

  let refusal: string | undefined;
  if (!isApprover)
    refusal = `Approving takes the approve role on ${stack} / ${deployment}, which ${actor} does not have.`;
  else if (conflict) refusal = `Stack ${stack} requires an approver other than the author, and you ${conflict}.`;
  return {
    mayApprove: isWaiting && !run.denied && !refusal && !lock && !hold,
    mayDiscard: isWaiting && isApprover,
    mayCancel: !isWaiting && !isFinal(status) && may(roleToCancel(run, actor), stack, deployment),
    approvalRefusal: isWaiting && !run.denied ? refusal : undefined,
  };
}
