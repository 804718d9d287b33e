import { Play } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { RunStatus, RunSummary } from '#contracts';
import { api } from '../api/client.js';
import { useList } from '../api/use-list.js';
import { deploymentPath, runPath } from '../paths.js';
import { useParameter } from '../ui/parameters.js';
import { Empty, Listed } from '../ui/states.js';
import { Badge, Status } from '../ui/status.js';
import { Table } from '../ui/table.js';
import { Command } from '../ui/text.js';
import { Time } from '../ui/time.js';
import { runTitle, startedBy, timeTaken } from './wording.js';

interface Filter {
  stack?: string;
  deployment?: string;
  status?: RunStatus;
}

export function RunList({ filter, step }: { filter: Filter; step?: number }): ReactNode {
  // Scheduled checks would soon outnumber everything else.
  const [driftChecks] = useParameter('drift-checks');
  const query = { ...filter, driftChecks: driftChecks ? undefined : ('false' as const) };
  const list = useList(['runs', query], () => api.allRuns(query), step);
  const empty = filter.status ? (
    <Empty title="No run matches">Choose another status or stack.</Empty>
  ) : (
    <Empty title="No runs yet" icon={Play}>
      <p>Start one in the stack's folder, and follow it here.</p>
      <Command>{filter.stack ? `stackd apply --stack ${filter.stack}` : 'stackd apply'}</Command>
    </Empty>
  );
  return (
    <Listed list={list} empty={empty}>
      {(runs) => <RunsTable label="Runs" runs={runs} ofOneDeployment={filter.deployment !== undefined} />}
    </Listed>
  );
}

export function DriftChecksSwitch(): ReactNode {
  const [isOn, set] = useParameter('drift-checks');
  return (
    <label className="check">
      <input type="checkbox" checked={isOn !== ''} onChange={({ target }) => set(target.checked ? 'shown' : '')} />
      Show drift checks
    </label>
  );
}

interface TableProps {
  label: string;
  runs: RunSummary[];
  ofOneDeployment?: boolean;
}

export function RunsTable({ label, runs, ofOneDeployment }: TableProps): ReactNode {
  return (
    <Table
      label={label}
      rows={runs}
      keyOf={({ id }) => id}
      columns={{
        Run: (run) => (
          <Link className="strong" href={runPath(run.id)}>
            {runTitle(run)} <code className="muted">{run.id.slice(-6)}</code>
          </Link>
        ),
        Deployment:
          !ofOneDeployment &&
          ((run) => (
            <Link className="plain" href={deploymentPath(run)}>
              {run.stack} / {run.deployment}
            </Link>
          )),
        Status: (run) => <RunBadges run={run} />,
        Started: (run) => (
          <span className="muted">
            <Time at={run.createdAt} /> by {startedBy(run)}
          </span>
        ),
        Took: runs.some(({ finishedAt }) => finishedAt) && timeTaken,
      }}
    />
  );
}

export function RunBadges({ run }: { run: RunSummary }): ReactNode {
  const isChecked = run.mode === 'drift' && run.status === 'planned';
  return (
    <span className="row">
      {!isChecked && !(run.denied && run.status === 'awaiting_approval') && <Status status={run.status} />}
      {run.denied && <Badge tone="danger">Denied</Badge>}
      {run.debug && <Badge tone="neutral">Debug</Badge>}
      {isChecked && !run.drifted && <Badge tone="success">No drift</Badge>}
      {run.drifted && <Badge tone="warning">Drifted</Badge>}
      {run.rounds > 1 && <Badge tone="neutral">Round {run.rounds}</Badge>}
    </span>
  );
}
