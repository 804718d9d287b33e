import { Layers } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import type { Stack } from '#contracts';
import { api } from '../api/client.js';
import { useStacks } from '../api/queries.js';
import { useList } from '../api/use-list.js';
import { DeploymentsTable } from '../deployments/deployments-table.js';
import { stackPath } from '../paths.js';
import { RunsTable } from '../runs/runs-table.js';
import { Page, Section } from '../ui/page.js';
import { useParameter } from '../ui/parameters.js';
import { SearchBox } from '../ui/search.js';
import { Empty, Listed, Loaded, ShowMore } from '../ui/states.js';
import { Command, matches } from '../ui/text.js';

/** Each stack in view asks for its own deployments. */
const STACKS_AT_ONCE = 20;

export function StacksPage(): ReactNode {
  const stacks = useStacks();
  return (
    <Page title="Stacks" actions={<SearchBox label="Filter stacks" parameter="filter" />}>
      <Loaded query={stacks}>{(found) => (found.length > 0 ? <Overview stacks={found} /> : <FirstSteps />)}</Loaded>
    </Page>
  );
}

function Overview({ stacks }: { stacks: Stack[] }): ReactNode {
  const [filter] = useParameter('filter');
  const [count, setCount] = useState(STACKS_AT_ONCE);
  const waiting = useList(['runs', 'waiting'], () => api.allRuns({ status: 'awaiting_approval' }), 10);
  const matching = stacks
    .filter(({ name, project }) => matches(`${project}/${name}`, filter))
    .sort((a, b) => a.name.localeCompare(b.name));
  return (
    <>
      {!filter && Boolean(waiting.query.data?.items.length) && (
        <Section title="Waiting for approval">
          <Listed list={waiting} empty={null}>
            {(runs) => <RunsTable runs={runs} label="Runs that wait for approval" />}
          </Listed>
        </Section>
      )}
      {matching.slice(0, count).map(({ id, name, project }) => (
        <section key={id} className="section">
          <header className="stack-heading">
            <h2>
              <Layers aria-hidden />
              <Link href={stackPath(name)}>{name}</Link>
            </h2>
            <span className="muted">Project {project}</span>
          </header>
          <DeploymentsTable stack={name} />
        </section>
      ))}
      {matching.length === 0 && <Empty title="No stack matches">Try part of a stack's or a project's name.</Empty>}
      {matching.length > count && (
        <ShowMore left={matching.length - count} onClick={() => setCount(count + STACKS_AT_ONCE)} />
      )}
    </>
  );
}

function FirstSteps(): ReactNode {
  return (
    <Empty title="No stacks yet" icon={Layers}>
      <p>In a new folder, write a first stack and apply it. It appears here if your role covers it.</p>
      <Command>stackd init</Command>
      <Command>stackd apply</Command>
      <p>In a folder that has a stack's files already, leave out the first.</p>
    </Empty>
  );
}
