import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import { isFinal, isPartial, type Diagnostic, type Run } from '#contracts';
import { printableLines } from '#printable';
import { useDeployment } from '../api/queries.js';
import { HoldNotice, LockNotice } from '../deployments/notices.js';
import { runPath, withQuery } from '../paths.js';
import { Notice } from '../ui/notice.js';
import { ShowMore } from '../ui/states.js';
import { Code } from '../ui/text.js';
import { useAllowedActions } from './allowed-actions.js';

const DIAGNOSTICS_AT_ONCE = 5;

/** The notices at the top of a run's page. */
export function RunNotices({ run }: { run: Run }): ReactNode {
  const { approvalRefusal } = useAllowedActions(run);
  const { lock, hold } = useDeployment(run).data ?? {};
  // The hold comes from the deployment, which is polled. A finished run's copy would go stale.
  const isHeld = hold && (run.hold !== undefined || (run.operation !== 'plan' && !isFinal(run.status)));
  const [count, setCount] = useState(DIAGNOSTICS_AT_ONCE);
  const diagnostics = run.diagnostics.toSorted((a, b) => a.severity.localeCompare(b.severity));
  return (
    <>
      {run.reason && <Notice tone={run.status === 'failed' || run.denied ? 'danger' : 'info'}>{run.reason}</Notice>}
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
      {lock && run.operation !== 'plan' && !isFinal(run.status) && <LockNotice lock={lock} />}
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

function DiagnosticNotice({ runId, diagnostic }: { runId: string; diagnostic: Diagnostic }): ReactNode {
  const { severity, summary, detail, range, excerpt, component, resource } = diagnostic;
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
      {component && <Link href={withQuery(`${runPath(runId)}/jobs`, { component })}>Read its log</Link>}
    </Notice>
  );
}
