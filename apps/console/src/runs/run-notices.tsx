import { Ban } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import {
  isFinal,
  isPartial,
  isRetryable,
  otherDiagnostics,
  type Diagnostic,
  type Run,
  type StoppedBy,
} from '#contracts';
import { printableLines } from '#printable';
import { useDeployment } from '../api/queries.js';
import { HoldNotice, LockNotice } from '../deployments/notices.js';
import { runPath, withQuery } from '../paths.js';
import { Notice } from '../ui/notice.js';
import { ShowMore } from '../ui/states.js';
import { Code } from '../ui/text.js';
import { Time } from '../ui/time.js';
import { useAllowedActions } from './allowed-actions.js';

const DIAGNOSTICS_AT_ONCE = 5;

/** The notices at the top of a run's page. */
export function RunNotices({ run }: { run: Run }): ReactNode {
  const { approvalRefusal } = useAllowedActions(run);
  const { lock, hold } = useDeployment(run).data ?? {};
  // The hold comes from the deployment, which is polled. A finished run's copy would go stale.
  const mayBeKeptBack = run.operation !== 'plan' && (!isFinal(run.status) || isRetryable(run));
  const isHeld = hold && (run.hold !== undefined || mayBeKeptBack);
  const [count, setCount] = useState(DIAGNOSTICS_AT_ONCE);
  const diagnostics = otherDiagnostics(run).toSorted((a, b) => a.severity.localeCompare(b.severity));
  // The reason of a run that a person stopped only repeats their comment, unless they came too late.
  const reason = run.stoppedBy && !['applied', 'failed'].includes(run.status) ? null : run.reason;
  return (
    <>
      {run.stoppedBy && <StopNotice status={run.status} by={run.stoppedBy} />}
      {reason && <Notice tone={run.status === 'failed' || run.denied ? 'danger' : 'info'}>{reason}</Notice>}
      {isPartial(run) && (
        <Notice tone="warning">
          <strong>This run covers only a part of the deployment</strong>
          {run.include.length > 0 && (
            <p>
              Only <Code>{run.include.join(', ')}</Code>
            </p>
          )}
          {run.exclude.length > 0 && (
            <p>
              Without <Code>{run.exclude.join(', ')}</Code>
            </p>
          )}
        </Notice>
      )}
      {approvalRefusal && (
        <Notice tone="info">{approvalRefusal} Send this page's link to someone who can approve.</Notice>
      )}
      {lock && mayBeKeptBack && <LockNotice lock={lock} />}
      {run.mode === 'drift' && run.drifted && (
        <Notice tone="warning">
          To undo these changes, run <code>stackd apply</code>. To keep them, make the same changes in the
          configuration.
        </Notice>
      )}
      {isHeld && <HoldNotice name={run} hold={hold} />}
      {diagnostics.slice(0, count).map((diagnostic, index) => (
        <DiagnosticNotice key={index} runId={run.id} diagnostic={diagnostic} />
      ))}
      {diagnostics.length > count && (
        <ShowMore left={diagnostics.length - count} onClick={() => setCount(diagnostics.length)} />
      )}
    </>
  );
}

function StopNotice({ status, by }: { status: Run['status']; by: StoppedBy }): ReactNode {
  return (
    <Notice tone="info" icon={Ban}>
      <strong>
        {status === 'discarded' ? 'Discarded' : 'Cancelled'} <Time at={by.at} /> by {by.actor}
      </strong>
      {by.comment && <p className="lines">{printableLines(by.comment).join('\n')}</p>}
      {status === 'applying' && <p>The run ends once its engines have stopped and their states are stored.</p>}
    </Notice>
  );
}

function DiagnosticNotice({ runId, diagnostic }: { runId: string; diagnostic: Diagnostic }): ReactNode {
  const { severity, summary, detail, range, excerpt, component, resource, jobId } = diagnostic;
  const place = [range && `${range.filename} line ${range.start.line}`, resource, component].filter(Boolean);
  const lines = excerpt?.lines.map((line, index) => `${(range?.start.line ?? 1) + index}: ${line.trimEnd()}`) ?? [];
  return (
    <Notice tone={severity === 'error' ? 'danger' : 'warning'}>
      <strong>{summary}</strong>
      {place.length > 0 && (
        <p>
          <Code>{place.join(' · ')}</Code>
        </p>
      )}
      {lines.length > 0 && <pre>{printableLines(lines.join('\n')).join('\n')}</pre>}
      {detail && <p className="lines">{printableLines(detail.trimEnd()).join('\n')}</p>}
      {jobId && (
        <Link href={withQuery(`${runPath(runId)}/jobs`, { job: jobId })} state={{ showsLog: true }}>
          Read its log
        </Link>
      )}
    </Notice>
  );
}
