import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { DriftStatus } from '#contracts';
import { runPath } from '../paths.js';
import { Badge, type Tone } from '../ui/status.js';
import { Time } from '../ui/time.js';

const BADGES: Record<DriftStatus['status'], [Tone, string]> = {
  none: ['success', 'No drift'],
  drifted: ['warning', 'Drifted'],
  resolved: ['neutral', 'Applied since it drifted'],
  failed: ['danger', 'Check failed'],
};

export function Drift({ drift }: { drift: DriftStatus | null }): ReactNode {
  if (!drift) return <span className="muted">Not checked</span>;
  const [tone, text] = BADGES[drift.status];
  return (
    <Link href={runPath(drift.runId)} className="row plain">
      <Badge tone={tone}>{text}</Badge>
      <span className="muted">
        <Time at={drift.checkedAt} />
      </span>
    </Link>
  );
}
