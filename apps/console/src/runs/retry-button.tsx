import { RotateCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { isRetryable, type Run } from '#contracts';
import { api } from '../api/client.js';
import { useDeployment } from '../api/queries.js';
import { runPath } from '../paths.js';
import { useViewer } from '../session/permissions.js';
import { ActionButton } from '../ui/action-button.js';

export function RetryButton({ run }: { run: Run }): ReactNode {
  const { may } = useViewer();
  const isPlan = run.operation === 'plan';
  const { lock, hold } = useDeployment(run).data ?? {};
  if (!isPlan && (lock || hold)) return null;
  if (!isRetryable(run) || !may(isPlan ? 'plan' : 'approve', run.stack, run.deployment)) return null;
  return (
    <ActionButton
      icon={RotateCw}
      title="Start this run again"
      verb="Retry"
      act={async () => navigate(runPath((await api.retry(run.id)).id))}
    >
      <p>
        A new run plans the same configuration with the same options, on the state as it is now.
        {!isPlan && ' Its plan is reviewed like any other.'}
      </p>
    </ActionButton>
  );
}
