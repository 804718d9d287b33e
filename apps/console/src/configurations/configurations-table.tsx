import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { api } from '../api/client.js';
import { useList } from '../api/use-list.js';
import { configurationPath } from '../paths.js';
import { Empty, Listed } from '../ui/states.js';
import { Badge } from '../ui/status.js';
import { Table } from '../ui/table.js';
import { Code } from '../ui/text.js';
import { Time } from '../ui/time.js';

export function ConfigurationsTable({ stack }: { stack: string }): ReactNode {
  const list = useList(['configurations', stack], () => api.configurations.list(stack), 5);
  return (
    <Listed list={list} empty={<Empty title="No configurations">Each plan or apply from a folder uploads one.</Empty>}>
      {(configurations) => (
        <Table
          label="Configurations"
          rows={configurations}
          keyOf={({ id }) => id}
          columns={{
            Configuration: ({ id, speculative }) => (
              <span className="row">
                <Link href={configurationPath({ stack, id })}>
                  <Code>{id}</Code>
                </Link>
                {speculative && <Badge tone="warning">Speculative</Badge>}
              </span>
            ),
            'Last applied to': ({ appliedTo }) => appliedTo.join(', ') || <span className="muted">None</span>,
            Author: ({ author }) => author,
            Uploaded: ({ createdAt }) => <Time at={createdAt} />,
          }}
        />
      )}
    </Listed>
  );
}
