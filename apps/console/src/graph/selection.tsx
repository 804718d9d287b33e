import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { ComponentProgress } from '#contracts';
import { printable, someOf } from '#printable';
import { runPath, withQuery } from '../paths.js';
import { Counts, Status } from '../ui/status.js';
import { Table } from '../ui/table.js';
import { Code } from '../ui/text.js';
import { shortAddress } from './nodes.js';

const MAX_DEPENDENCIES_LISTED = 4;

/** The components behind the selected node. */
export function Selection({ runId, members }: { runId: string; members: ComponentProgress[] }): ReactNode {
  return (
    <Table
      label="Selected components"
      rows={members}
      keyOf={({ component }) => component}
      step={10}
      columns={{
        Component: ({ component }) => <Code>{component}</Code>,
        Status: ({ status, counts, reason }) => (
          <span className="row">
            <Status status={status} />
            {reason ? printable(reason) : counts && <Counts counts={counts} />}
          </span>
        ),
        'Depends on': ({ dependsOn = [] }) =>
          dependsOn.length > 0 ? (
            <Code>{someOf(dependsOn.map(shortAddress), MAX_DEPENDENCIES_LISTED)}</Code>
          ) : (
            'Nothing'
          ),
        Jobs: ({ component }) => <Link href={withQuery(`${runPath(runId)}/jobs`, { component })}>Logs</Link>,
      }}
    />
  );
}
