import { useQuery } from '@tanstack/react-query';
import { CirclePause, Lock } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Deployment } from '#contracts';
import { deploymentSettings, plural } from '#printable';
import { all, api } from '../api/client.js';
import { deploymentPath, runPath } from '../paths.js';
import { Empty, Loaded } from '../ui/states.js';
import { Badge, Status } from '../ui/status.js';
import { Table } from '../ui/table.js';
import { Command } from '../ui/text.js';
import { Time } from '../ui/time.js';
import { Drift } from './drift.js';

export function DeploymentsTable({ stack }: { stack: string }): ReactNode {
  const query = useQuery({ queryKey: ['deployments', stack], queryFn: () => all(api.deployments(stack)) });
  const columns = {
    Deployment: ({ name, lock, hold, partialRunId }: Deployment) => (
      <span className="row">
        <Link className="strong" href={deploymentPath({ stack, deployment: name })}>
          {name}
        </Link>
        {lock && <Locked />}
        {partialRunId && <Badge tone="warning">Applied in part</Badge>}
        {hold && (
          <Badge tone="danger">
            <CirclePause aria-hidden /> On hold
          </Badge>
        )}
      </span>
    ),
    'Latest run': (deployment: Deployment) => <LatestRun {...deployment} />,
    Drift: ({ drift }: Deployment) => <Drift drift={drift} />,
    Contents: (deployment: Deployment) => (
      <span className="muted">{[contentsText(deployment), ...deploymentSettings(deployment)].join('; ')}</span>
    ),
  };
  return (
    <Loaded query={query}>
      {(rows) =>
        rows.length > 0 ? (
          <div className="deployments">
            <Table label={`Deployments of ${stack}`} rows={rows} keyOf={({ id }) => id} columns={columns} step={100} />
          </div>
        ) : (
          <Empty title="No deployments yet">
            <p>The first run creates them. Run this in the stack's folder.</p>
            <Command>{`stackd apply --stack ${stack}`}</Command>
          </Empty>
        )
      }
    </Loaded>
  );
}

function Locked(): ReactNode {
  return (
    <Badge tone="danger">
      <Lock aria-hidden /> Locked
    </Badge>
  );
}

export function contentsText({ components }: Deployment): string {
  if (components.length === 0) return 'Nothing applied';
  const resources = components.reduce((sum, each) => sum + each.resources, 0);
  return `${plural(components.length, 'component')}, ${plural(resources, 'resource')}`;
}

function LatestRun({ latestRun, awaitingApproval }: Deployment): ReactNode {
  if (!latestRun) return <span className="muted">None</span>;
  const earlier = awaitingApproval.filter(({ id }) => id !== latestRun.id);
  return (
    <span className="row">
      <Link href={runPath(latestRun.id)} className="row plain">
        <Status status={latestRun.status} />
        <span className="muted">
          <Time at={latestRun.finishedAt ?? latestRun.createdAt} />
        </span>
      </Link>
      {earlier[0] && <Link href={runPath(earlier[0].id)}>{plural(earlier.length, 'earlier run')} to approve</Link>}
    </span>
  );
}
