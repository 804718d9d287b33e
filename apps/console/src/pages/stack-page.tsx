import type { ReactNode } from 'react';
import { describeOrigin, EVERY_STACK, type Stack } from '#contracts';
import { useStack } from '../api/queries.js';
import { ConfigurationsTable } from '../configurations/configurations-table.js';
import { DeleteStackButton } from '../deployments/delete-stack-button.js';
import { DeploymentsTable } from '../deployments/deployments-table.js';
import { DriftChecksSwitch, RunList } from '../runs/runs-table.js';
import { Facts, Page, Section } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { engineTitle } from '../ui/text.js';
import { duration } from '../ui/time.js';

export function StackPage({ name }: { name: string }): ReactNode {
  const query = useStack(name);
  return (
    <Page title={name} trail={[{ title: 'Stacks', path: '/stacks' }]}>
      <Loaded query={query}>
        {(stack) => (
          <>
            <Section title="Deployments">
              <DeploymentsTable stack={name} />
            </Section>
            <Section title="Runs" tools={<DriftChecksSwitch />}>
              <RunList filter={{ stack: name }} step={10} />
            </Section>
            <Section title="Configurations">
              <ConfigurationsTable stack={name} />
            </Section>
            <Section title="Settings" tools={<DeleteStackButton name={name} />}>
              <Settings stack={stack} />
            </Section>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Settings({ stack }: { stack: Stack }): ReactNode {
  const { project, engine, pool, applyPool, separateApprover, changedOnly, driftInterval, readers } = stack;
  const facts = {
    Project: project,
    Files: stack.origin && describeOrigin(stack.origin),
    Engine: engine ? engineTitle({ name: engine }) : 'Each deployment keeps the one that first applied it',
    Workers: applyPool ? `Plans on pool ${pool}, applies on pool ${applyPool}` : `Pool ${pool}`,
    Approval: separateApprover ? "By someone other than the run's author" : 'By anyone with the approve role',
    'Runs from git': changedOnly ? 'Plan only what changed' : 'Plan every component',
    'Drift checks': driftInterval ? `Every ${duration(driftInterval * 1000)}` : 'Not scheduled',
    'Outputs read by': readers.includes(EVERY_STACK) ? 'Every stack' : readers.join(', ') || 'No other stack',
  };
  return (
    <div className="card padded">
      <Facts facts={facts} />
    </div>
  );
}
