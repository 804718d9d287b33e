import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Deployment } from '#contracts';
import { UNTIL_LOADED } from '../api/cache.js';
import { all, api } from '../api/client.js';
import type { DeploymentName } from '../paths.js';
import { Section } from '../ui/page.js';
import { useParameter } from '../ui/parameters.js';
import { FilterChip, SearchBox } from '../ui/search.js';
import { Empty, Loaded } from '../ui/states.js';
import { Badge } from '../ui/status.js';
import { Table } from '../ui/table.js';
import { Code, matches } from '../ui/text.js';

export function Resources({
  name,
  components,
}: {
  name: DeploymentName;
  components: Deployment['components'];
}): ReactNode {
  const [only] = useParameter('component');
  const [filter] = useParameter('filter');
  // Each listing is audited, so it is repeated only when a state has changed.
  const query = useQuery({
    queryKey: ['resources', name, only, components],
    queryFn: () => all(api.resources(name, only || undefined)),
    placeholderData: (previous) => previous,
    ...UNTIL_LOADED,
  });
  const tools = (
    <>
      <FilterChip parameter="component" />
      <SearchBox label="Filter by address or id" parameter="filter" />
    </>
  );
  return (
    <Section title="Resources in the states" tools={tools}>
      <Loaded query={query}>
        {(resources) => {
          if (resources.length === 0)
            return <Empty title="No resources">They are listed here once a run has applied them.</Empty>;
          const rows = resources
            .map((resource, place) => ({ ...resource, place }))
            .filter(({ component, address, id }) => matches(`${component}.${address} ${id ?? ''}`, filter));
          if (rows.length === 0) return <Empty title="No resource matches">Try part of its address or id.</Empty>;
          return (
            <Table
              label="Resources"
              rows={rows}
              keyOf={({ place }) => String(place)}
              step={100}
              columns={{
                Component: ({ component }) => <Code>{component}</Code>,
                Resource: ({ address, status }) => (
                  <span className="row">
                    <Code>{address}</Code>
                    {status !== 'ready' && <Badge tone="warning">{status === 'tainted' ? 'Tainted' : 'Deposed'}</Badge>}
                  </span>
                ),
                Id: ({ id }) => id !== null && <Code>{id}</Code>,
              }}
            />
          );
        }}
      </Loaded>
    </Section>
  );
}
