import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Deployment } from '#contracts';
import { deploymentPath, withQuery, type DeploymentName } from '../paths.js';
import { Section } from '../ui/page.js';
import { useParameter } from '../ui/parameters.js';
import { SearchBox } from '../ui/search.js';
import { Empty } from '../ui/states.js';
import { Table } from '../ui/table.js';
import { Code, matches } from '../ui/text.js';

export function Components({ name, all }: { name: DeploymentName; all: Deployment['components'] }): ReactNode {
  const [filter] = useParameter('filter');
  if (all.length === 0) return <Empty title="No components">They are listed here once a run has applied them.</Empty>;
  const rows = all.filter(({ address }) => matches(address, filter));
  return (
    <Section title="Applied components" tools={<SearchBox label="Filter components" parameter="filter" />}>
      {rows.length === 0 ? (
        <Empty title="No component matches">Try part of its address.</Empty>
      ) : (
        <Table
          label="Components"
          rows={rows}
          keyOf={({ address }) => address}
          step={100}
          columns={{
            Component: ({ address }) => <Code>{address}</Code>,
            Resources: ({ address, resources }) => (
              <Link href={withQuery(`${deploymentPath(name)}/resources`, { component: address })}>{resources}</Link>
            ),
            State: ({ address, serial }) => (
              <Link href={withQuery(`${deploymentPath(name)}/state`, { component: address })}>Serial {serial}</Link>
            ),
          }}
        />
      )}
    </Section>
  );
}
