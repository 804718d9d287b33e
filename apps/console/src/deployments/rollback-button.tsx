import { useQuery } from '@tanstack/react-query';
import { Undo2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { isProblem } from '#contracts';
import { api } from '../api/client.js';
import { runPath, type DeploymentName } from '../paths.js';
import { Confirmation } from '../ui/confirmation.js';
import { Notice } from '../ui/notice.js';
import { Code } from '../ui/text.js';
import { Time } from '../ui/time.js';

export function RollbackButton({ name }: { name: DeploymentName }): ReactNode {
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      <button className="button" onClick={() => setAsking(true)}>
        <Undo2 aria-hidden /> Roll back
      </button>
      {isAsking && <RollbackDialog name={name} onClose={() => setAsking(false)} />}
    </>
  );
}

function RollbackDialog({ name, onClose }: { name: DeploymentName; onClose: () => void }): ReactNode {
  const { data, error } = useQuery({
    queryKey: ['rollback', name],
    queryFn: () => api.rollbackTarget(name),
    gcTime: 0,
  });
  return (
    <Confirmation
      title={`Roll back ${name.deployment}`}
      verb="Roll back"
      isRefused={!data || isProblem(error, 'cannot_roll_back')}
      act={async () => navigate(runPath((await api.rollBack(name)).id))}
      onClose={onClose}
    >
      {error && <Notice tone="warning">{error.message}</Notice>}
      {!error && !data && <p className="muted">Looking for the configuration to go back to…</p>}
      {!error && data && (
        <p>
          Plans the way from <Code>{data.from}</Code> back to <Code>{data.configurationId}</Code>, which was applied{' '}
          <Time at={data.appliedAt} />. The plan is reviewed like any other.
        </p>
      )}
    </Confirmation>
  );
}
