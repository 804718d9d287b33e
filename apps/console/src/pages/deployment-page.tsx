import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Deployment } from '#contracts';
import { deploymentSettings } from '#printable';
import { useDeployment } from '../api/queries.js';
import { Components } from '../deployments/components.js';
import { DeploymentActions } from '../deployments/deployment-actions.js';
import { contentsText } from '../deployments/deployments-table.js';
import { Drift } from '../deployments/drift.js';
import { HoldNotice, LockNotice, PartialNotice, UnappliedNotice } from '../deployments/notices.js';
import { Outputs } from '../deployments/outputs.js';
import { Resources } from '../deployments/resources.js';
import { StateHistory } from '../deployments/state-history.js';
import { deploymentPath, runPath, stackPath, type DeploymentName } from '../paths.js';
import { DriftChecksSwitch, RunList } from '../runs/runs-table.js';
import { Notice } from '../ui/notice.js';
import { Page, Section, Tabs } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { engineTitle } from '../ui/text.js';

export function DeploymentPage({ name, tab }: { name: DeploymentName; tab: string | undefined }): ReactNode {
  const query = useDeployment(name);
  const { data } = query;
  return (
    <Page
      title={name.deployment}
      trail={[
        { title: 'Stacks', path: '/stacks' },
        { title: name.stack, path: stackPath(name.stack) },
      ]}
      badges={data?.drift && <Drift drift={data.drift} />}
      summary={data && summaryOf(data)}
      actions={data && <DeploymentActions name={name} deployment={data} />}
    >
      <Loaded query={query}>
        {({ lock, hold, partialRunId, awaitingApproval, components, configurationId }) => (
          <>
            {hold && <HoldNotice name={name} hold={hold} />}
            {lock && <LockNotice lock={lock} />}
            {partialRunId && <PartialNotice runId={partialRunId} />}
            {!configurationId && components.length > 0 && !hold && !partialRunId && <UnappliedNotice />}
            {awaitingApproval[0] && (
              <Notice tone="info">
                A run waits for approval. <Link href={runPath(awaitingApproval[0].id)}>Review its plan</Link>
              </Notice>
            )}
            <Tabs
              base={deploymentPath(name)}
              current={tab}
              tabs={[
                {
                  title: 'Runs',
                  content: (
                    <Section title="Newest first" tools={<DriftChecksSwitch />}>
                      <RunList filter={name} />
                    </Section>
                  ),
                },
                { title: 'Outputs', segment: 'outputs', content: <Outputs name={name} /> },
                { title: 'Components', segment: 'components', content: <Components name={name} all={components} /> },
                {
                  title: 'Resources',
                  segment: 'resources',
                  content: <Resources name={name} components={components} />,
                },
                {
                  title: 'State history',
                  segment: 'state',
                  content: <StateHistory name={name} components={components} isLocked={lock !== null} />,
                },
              ]}
            />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function summaryOf(deployment: Deployment): string {
  const { engine, formerNames } = deployment;
  const parts = [engine && `on ${engineTitle({ name: engine })}`, formerNames && `formerly ${formerNames.join(', ')}`];
  const contents = [contentsText(deployment), ...parts].filter(Boolean).join(', ');
  return [contents, ...deploymentSettings(deployment)].join('; ');
}
