import type { ReactNode } from 'react';
import type { RoundPlan, Run } from '#contracts';
import { otherEffects } from '#diff';
import { plural } from '#printable';
import { api } from '../api/client.js';
import { changesByRisk } from '../plan/changes.js';
import { Confirmation } from '../ui/confirmation.js';
import { Notice } from '../ui/notice.js';
import { Counts, countsText } from '../ui/status.js';
import { Code } from '../ui/text.js';

const LOSSES_NAMED = 5;

export function Approval({ run, plan, onClose }: { run: Run; plan: RoundPlan; onClose: () => void }): ReactNode {
  const { round, counts, deferred } = plan;
  const losses = changesByRisk(plan).filter(({ change }) => change.actions.includes('delete'));
  const effects = otherEffects(plan);
  return (
    <Confirmation
      title={`Apply ${round > 1 ? `round ${round}` : 'this plan'} to ${run.stack} / ${run.deployment}`}
      verb="Approve and apply"
      isDangerous={losses.length > 0}
      asksFor="comment"
      act={(comment) => api.approve(run.id, { round, comment: comment || undefined })}
      onClose={onClose}
    >
      <p>{countsText(counts) ? <Counts counts={counts} /> : 'No resource changes.'}</p>
      {effects.length > 0 && <p>Also {effects.join(', ')}.</p>}
      {losses.length > 0 && (
        <Notice tone="warning">
          <strong>This destroys or replaces {plural(losses.length, 'resource')}</strong>
          <ul>
            {losses.slice(0, LOSSES_NAMED).map(({ key, component, change }) => (
              <li key={key}>
                <Code>{change.address}</Code> in <Code>{component}</Code>
              </li>
            ))}
            {losses.length > LOSSES_NAMED && <li>and {losses.length - LOSSES_NAMED} more</li>}
          </ul>
        </Notice>
      )}
      {deferred.length > 0 && (
        <p className="muted">This does not cover {plural(deferred.length, 'component')} deferred to the next round.</p>
      )}
    </Confirmation>
  );
}
