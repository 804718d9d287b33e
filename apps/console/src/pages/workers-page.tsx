import { useQuery } from '@tanstack/react-query';
import { Server } from 'lucide-react';
import type { ReactNode } from 'react';
import { WORKER_HEARTBEAT_MS, type Queue, type WorkerSummary } from '#contracts';
import { all, api } from '../api/client.js';
import { Notice } from '../ui/notice.js';
import { Page, Section } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { Badge } from '../ui/status.js';
import { Table } from '../ui/table.js';
import { Command, engineTitle } from '../ui/text.js';
import { Time } from '../ui/time.js';

/** The server counts a worker as live through two missed heartbeats. */
const SILENT_AFTER_MS = 3 * WORKER_HEARTBEAT_MS;

export function WorkersPage(): ReactNode {
  const query = useQuery({
    queryKey: ['workers'],
    queryFn: () => Promise.all([all(api.queues()), all(api.workers())]),
  });
  return (
    <Page title="Workers">
      <Loaded query={query}>
        {([queues, workers]) => (
          <>
            {queues.length > 0 && (
              <Section title="Queues">
                <div className="pools">
                  {queues.map((queue) => (
                    <Pool key={queue.pool} {...queue} />
                  ))}
                </div>
              </Section>
            )}
            <Section title="Seen in the last 15 minutes">
              <Workers workers={workers} now={query.dataUpdatedAt} />
            </Section>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Pool({ pool, queued, running, workers }: Queue): ReactNode {
  return (
    <div className="card padded">
      <h3>Pool {pool}</h3>
      <dl className="figures">
        {Object.entries({ 'Queued jobs': queued, 'Running jobs': running, 'Live workers': workers }).map(
          ([label, figure]) => (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{figure}</dd>
            </div>
          ),
        )}
      </dl>
      {workers === 0 && (
        <Notice tone="warning">
          Its jobs wait until you run <code>stackd worker --pool {pool}</code>
        </Notice>
      )}
    </div>
  );
}

function Workers({ workers, now }: { workers: WorkerSummary[]; now: number }): ReactNode {
  if (workers.length === 0) {
    return (
      <Empty title="No workers" icon={Server}>
        <p>Runs wait until one is started.</p>
        <Command>stackd worker</Command>
      </Empty>
    );
  }
  return (
    <Table
      label="Workers"
      rows={workers}
      keyOf={({ id }) => id}
      step={100}
      columns={{
        Worker: ({ name }) => <span className="strong">{name}</span>,
        Status: ({ lastSeenAt }) =>
          now - Date.parse(lastSeenAt) > SILENT_AFTER_MS ? (
            <Badge tone="danger">Silent</Badge>
          ) : (
            <Badge tone="success">Live</Badge>
          ),
        Pool: ({ pool }) => pool,
        Engines: ({ engines }) => engines.map(engineTitle).join(', '),
        Takes: ({ operations }) => operations.join(', '),
        'Last seen': ({ lastSeenAt }) => <Time at={lastSeenAt} />,
      }}
    />
  );
}
