import { isFinal, type Run } from '#contracts';
import { useDeployment, useStack } from '../api/queries.js';
import { useViewer } from '../session/permissions.js';

export interface Choices {
  mayApprove: boolean;
  mayDiscard: boolean;
  mayCancel: boolean;
  /** Why the viewer cannot approve a run that waits for it. A lock or a hold has a notice of its own. */
  hindrance: string | undefined;
}

/** What the viewer can do about a run just now. */
export function useChoices({ stack, deployment, status, operation, author }: Run): Choices {
  const { actor, may } = useViewer();
  const needsAnother = useStack(stack).data?.separateApprover && actor === author;
  const { lock, hold } = useDeployment({ stack, deployment }).data ?? {};
  const isApprover = may('approve', stack);
  const isWaiting = status === 'awaiting_approval';
  const isOwnPlan = operation === 'plan' && actor === author && may('plan', stack);

  let hindrance: string | undefined;
  if (!isApprover) hindrance = `Approving takes the approve role on stack ${stack}, which ${actor} does not have.`;
  else if (needsAnother)
    hindrance = `Stack ${stack} requires an approver other than the author, and you started this run.`;
  return {
    mayApprove: isWaiting && !hindrance && !lock && !hold,
    mayDiscard: isWaiting && isApprover,
    mayCancel: !isWaiting && !isFinal(status) && (isApprover || isOwnPlan),
    hindrance: isWaiting ? hindrance : undefined,
  };
}
