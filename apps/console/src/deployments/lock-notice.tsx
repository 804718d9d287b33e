import { Lock } from 'lucide-react';
import type { ReactNode } from 'react';
import type { DeploymentLock } from '#contracts';
import { Notice } from '../ui/notice.js';
import { Time } from '../ui/time.js';

export function LockNotice({ lock }: { lock: DeploymentLock }): ReactNode {
  return (
    <Notice tone="warning" icon={Lock}>
      <strong>Locked: {lock.reason}</strong>
      <p>
        {lock.lockedBy} locked this deployment <Time at={lock.lockedAt} />. Nothing is applied until someone with the
        approve role unlocks it.
      </p>
    </Notice>
  );
}
