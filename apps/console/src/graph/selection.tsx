import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { printable } from '#printable';
import { runPath, withQuery } from '../paths.js';
import { Paged } from '../ui/paged.js';
import { Counts, Status } from '../ui/status.js';
import { Table } from '../ui/table.js';
import { Code } from '../ui/text.js';
import { shortAddress, type ShownComponent } from './nodes.js';

const DEPENDENCIES_AT_ONCE = 20;

/** The components behind the selected node. */
export function Selection({ runId, members }: { runId: string; members: ShownComponent[] }): ReactNode {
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
            <div className="row">
              <Paged items={dependsOn} step={DEPENDENCIES_AT_ONCE}>
                {(address) => <Code key={address}>{shortAddress(address)}</Code>}
              </Paged>
            </div>
          ) : (
            'Nothing'
          ),
        Jobs: ({ component }) => <Link href={withQuery(`${runPath(runId)}/jobs`, { component })}>Logs</Link>,
      }}
    />
  );
}
