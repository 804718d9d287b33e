import { CirclePause, Lock } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import type { Hold, DeploymentLock } from '#contracts';
import { printableLines } from '#printable';
import { api } from '../api/client.js';
import { runPath, type DeploymentName } from '../paths.js';
import { useViewer } from '../session/permissions.js';
import { Confirmation } from '../ui/confirmation.js';
import { Notice } from '../ui/notice.js';
import { Code, CopyButton } from '../ui/text.js';
import { Time } from '../ui/time.js';

export function HoldNotice({ name, hold }: { name: DeploymentName; hold: Hold }): ReactNode {
  const { may } = useViewer();
  const [isAsking, setAsking] = useState(false);
  const { since, runId, atRisk, mayBeRunning, importBlocks } = hold;
  return (
    <Notice tone="danger" icon={CirclePause}>
      <strong>On hold: plans go on, and no apply starts</strong>
      <p>
        <Link href={runPath(runId)}>An apply</Link> was cut off <Time at={since} />. The hold ends by itself if its
        worker accounts for everything.
      </p>
      <Names heading="A lost worker may still be applying these. Start it again, or make sure that it is gone.">
        {mayBeRunning}
      </Names>
      <Names heading="These may exist, and no state records them. Import or delete each one that does.">
        {atRisk.map(({ component, address, id }) => `${component}.${address}${id ? ` [id=${id}]` : ''}`)}
      </Names>
      {importBlocks && <pre>{printableLines(importBlocks.trimEnd()).join('\n')}</pre>}
      <p className="row">
        {may('approve', name.stack, name.deployment) && (
          <button className="button" onClick={() => setAsking(true)}>
            Resume
          </button>
        )}
        {importBlocks && <CopyButton label="Copy the import blocks" text={importBlocks} />}
      </p>
      {isAsking && (
        <Confirmation
          title={`Resume ${name.deployment}`}
          verb="Resume"
          isDangerous
          asksFor="reason"
          act={(reason) => api.resume(name, { reason })}
          onClose={() => setAsking(false)}
        >
          <p>Applies start again. Whatever exists and is not imported will be created a second time.</p>
        </Confirmation>
      )}
    </Notice>
  );
}

function Names({ heading, children }: { heading: string; children: string[] }): ReactNode {
  if (children.length === 0) return null;
  return (
    <>
      <p>{heading}</p>
      <ul>
        {children.map((name) => (
          <li key={name}>
            <Code>{name}</Code>
          </li>
        ))}
      </ul>
    </>
  );
}

export function PartialNotice({ runId }: { runId: string }): ReactNode {
  return (
    <Notice tone="warning">
      <strong>Applied in part</strong>
      <p>
        <Link href={runPath(runId)}>A partial run</Link> left components out. Until a whole configuration is applied,
        changes upstream are not taken up.
      </p>
    </Notice>
  );
}

export function UnappliedNotice(): ReactNode {
  return (
    <Notice tone="info">
      It has states, but no configuration is applied to it in full. A drift check needs one, so run{' '}
      <code>stackd apply</code> first.
    </Notice>
  );
}

export function LockNotice({ lock }: { lock: DeploymentLock }): ReactNode {
  return (
    <Notice tone="warning" icon={Lock}>
      <strong>Locked: {lock.reason}</strong>
      <p>
        {lock.lockedBy} locked this deployment <Time at={lock.lockedAt} />. Nothing is applied, retried or rolled back
        until someone with the approve role unlocks it.
      </p>
    </Notice>
  );
}
