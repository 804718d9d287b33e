import { useQuery } from '@tanstack/react-query';
import { Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { api } from '../api/client.js';
import { runPath, type DeploymentName } from '../paths.js';
import { ActionButton } from '../ui/action-button.js';
import { Notice } from '../ui/notice.js';
import { Code } from '../ui/text.js';
import { Time } from '../ui/time.js';

export function RollbackButton({ name }: { name: DeploymentName }): ReactNode {
  return (
    <ActionButton
      icon={Undo2}
      title={`Roll back ${name.deployment}`}
      verb="Roll back"
      act={async () => navigate(runPath((await api.rollBack(name)).id))}
    >
      <Target name={name} />
    </ActionButton>
  );
}

function Target({ name }: { name: DeploymentName }): ReactNode {
  const { data, error } = useQuery({
    queryKey: ['rollback', name],
    queryFn: () => api.rollbackTarget(name),
    gcTime: 0,
  });
  if (error) return <Notice tone="warning">{error.message}</Notice>;
  if (!data) return <p className="muted">Looking for the configuration to go back to…</p>;
  return (
    <p>
      Plans the way from <Code>{data.from}</Code> back to <Code>{data.configurationId}</Code>, which was applied{' '}
      <Time at={data.appliedAt} />. The plan is reviewed like any other.
    </p>
  );
}
