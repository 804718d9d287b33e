import { Check, OctagonX } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { RoundPlan, Run } from '#contracts';
import { api } from '../api/client.js';
import { usePlan } from '../api/queries.js';
import { Confirmation } from '../ui/confirmation.js';
import { Approval } from './approval.js';
import { useChoices } from './choices.js';

/** A dialog keeps the round that it was opened on, so that nobody decides on a later round unseen. */
type Question = { kind: 'approve'; plan: RoundPlan } | { kind: 'discard'; round: number } | { kind: 'cancel' };

export function RunActions({ run }: { run: Run }): ReactNode {
  const { mayApprove, mayDiscard, mayCancel } = useChoices(run);
  const plan = usePlan(run, run.rounds).data;
  const [question, ask] = useState<Question>();
  const onClose = (): void => ask(undefined);
  return (
    <>
      {mayCancel && (
        <button className="button" onClick={() => ask({ kind: 'cancel' })}>
          <OctagonX aria-hidden /> Cancel run
        </button>
      )}
      {mayDiscard && (
        <button className="button" onClick={() => ask({ kind: 'discard', round: run.rounds })}>
          Discard
        </button>
      )}
      {mayApprove && plan && (
        <button className="button primary" onClick={() => ask({ kind: 'approve', plan })}>
          <Check aria-hidden /> {plan.round > 1 ? `Approve round ${plan.round}` : 'Approve'}
        </button>
      )}
      {question?.kind === 'approve' && <Approval run={run} plan={question.plan} onClose={onClose} />}
      {question?.kind === 'cancel' && <Cancellation run={run} onClose={onClose} />}
      {question?.kind === 'discard' && (
        <Confirmation
          title="Discard this plan"
          verb="Discard plan"
          asksFor="comment"
          act={(comment) => api.discard(run.id, { round: question.round, comment: comment || undefined })}
          onClose={onClose}
        >
          <p>The run ends, and this plan is never applied.{question.round > 1 && ' Earlier rounds stay applied.'}</p>
        </Confirmation>
      )}
    </>
  );
}

function Cancellation({ run, onClose }: { run: Run; onClose: () => void }): ReactNode {
  const [force, setForce] = useState(false);
  return (
    <Confirmation
      title="Cancel this run"
      verb="Cancel run"
      isDangerous
      asksFor="comment"
      act={(comment) => api.cancel(run.id, { force, comment: comment || undefined })}
      onClose={onClose}
    >
      <p>Running jobs are interrupted. Whatever has been applied stays, and is kept in the state.</p>
      {run.status === 'applying' && (
        <label className="check">
          <input type="checkbox" checked={force} onChange={({ target }) => setForce(target.checked)} />
          Kill the engines at once. A change that is under way may go unrecorded.
        </label>
      )}
    </Confirmation>
  );
}
