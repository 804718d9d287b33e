import { Check, OctagonX } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { RoundPlan, Run } from '#contracts';
import { deferredText, otherEffects } from '#diff';
import { plural } from '#printable';
import { api } from '../api/client.js';
import { usePlan } from '../api/queries.js';
import { changesByRisk } from '../plan/changes.js';
import { OverrideButton } from '../policies/override-button.js';
import { Confirmation } from '../ui/confirmation.js';
import { Notice } from '../ui/notice.js';
import { Counts, countsText } from '../ui/status.js';
import { Code } from '../ui/text.js';
import { useAllowedActions } from './allowed-actions.js';
import { RetryButton } from './retry-button.js';

const MAX_DESTROYS_LISTED = 5;

/** A dialog keeps the round that it was opened on, so that nobody decides on a later round unseen. */
type OpenDialog = { kind: 'approve'; plan: RoundPlan } | { kind: 'discard'; round: number } | { kind: 'cancel' };

export function RunActions({ run }: { run: Run }): ReactNode {
  const { mayApprove, mayDiscard, mayCancel } = useAllowedActions(run);
  const plan = usePlan(run, run.rounds).data;
  const [dialog, setDialog] = useState<OpenDialog>();
  const onClose = (): void => setDialog(undefined);
  return (
    <>
      <RetryButton run={run} />
      {mayCancel && (
        <button className="button" onClick={() => setDialog({ kind: 'cancel' })}>
          <OctagonX aria-hidden /> Cancel run
        </button>
      )}
      {mayDiscard && (
        <button className="button" onClick={() => setDialog({ kind: 'discard', round: run.rounds })}>
          Discard
        </button>
      )}
      <OverrideButton run={run} />
      {mayApprove && plan && (
        <button className="button primary" onClick={() => setDialog({ kind: 'approve', plan })}>
          <Check aria-hidden /> {plan.round > 1 ? `Approve round ${plan.round}` : 'Approve'}
        </button>
      )}
      {dialog?.kind === 'approve' && <ApproveDialog run={run} plan={dialog.plan} onClose={onClose} />}
      {dialog?.kind === 'cancel' && <CancelDialog run={run} onClose={onClose} />}
      {dialog?.kind === 'discard' && (
        <Confirmation
          title="Discard this plan"
          verb="Discard plan"
          asksFor="comment"
          act={(comment) => api.discard(run.id, { round: dialog.round, comment: comment || undefined })}
          onClose={onClose}
        >
          <p>The run ends, and this plan is never applied.{dialog.round > 1 && ' Earlier rounds stay applied.'}</p>
        </Confirmation>
      )}
    </>
  );
}

function CancelDialog({ run, onClose }: { run: Run; onClose: () => void }): ReactNode {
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

function ApproveDialog({ run, plan, onClose }: { run: Run; plan: RoundPlan; onClose: () => void }): ReactNode {
  const { round, counts, deferred } = plan;
  const destroys = changesByRisk(plan).filter(({ change }) => change.actions.includes('delete'));
  const effects = otherEffects(plan);
  return (
    <Confirmation
      title={`Apply ${round > 1 ? `round ${round}` : 'this plan'} to ${run.stack} / ${run.deployment}`}
      verb="Approve and apply"
      isDangerous={destroys.length > 0}
      asksFor="comment"
      act={(comment) => api.approve(run.id, { round, comment: comment || undefined })}
      onClose={onClose}
    >
      <p>{countsText(counts) ? <Counts counts={counts} /> : 'No resource changes.'}</p>
      {effects.length > 0 && <p>Also {effects.join(', ')}.</p>}
      {destroys.length > 0 && (
        <Notice tone="warning">
          <strong>This destroys or replaces {plural(destroys.length, 'resource')}</strong>
          <ul>
            {destroys.slice(0, MAX_DESTROYS_LISTED).map(({ key, component, change }) => (
              <li key={key}>
                <Code>{change.address}</Code> in <Code>{component}</Code>
              </li>
            ))}
            {destroys.length > MAX_DESTROYS_LISTED && <li>and {destroys.length - MAX_DESTROYS_LISTED} more</li>}
          </ul>
        </Notice>
      )}
      {deferred.length > 0 && (
        <p className="muted">This does not cover {deferredText(plan)} deferred to the next round.</p>
      )}
    </Confirmation>
  );
}
