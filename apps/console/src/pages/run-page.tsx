import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Run } from '#contracts';
import { useLiveRun } from '../api/live-run.js';
import { useRun } from '../api/queries.js';
import { CodeChanges } from '../configurations/code-changes.js';
import { Outputs } from '../deployments/outputs.js';
import { ComponentGraph } from '../graph/component-graph.js';
import { Jobs } from '../jobs/jobs.js';
import { deploymentPath, runPath, stackPath } from '../paths.js';
import { Plan } from '../plan/plan.js';
import { Aftermath } from '../runs/aftermath.js';
import { RunActions } from '../runs/run-actions.js';
import { RunDetails } from '../runs/run-details.js';
import { RunNotices } from '../runs/run-notices.js';
import { RunBadges } from '../runs/runs-table.js';
import { runTitle, startedBy, timeTaken } from '../runs/wording.js';
import { Page, Section, Tabs } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { Code, engineTitle } from '../ui/text.js';
import { Time } from '../ui/time.js';

export function RunPage({ id, tab }: { id: string; tab: string | undefined }): ReactNode {
  const query = useRun(id);
  if (query.data) return <LiveRun run={query.data} query={query} tab={tab} />;
  return (
    <Page title="Run" trail={[{ title: 'Runs', path: '/runs' }]}>
      <Loaded query={query}>{() => null}</Loaded>
    </Page>
  );
}

function LiveRun({ run, query, tab }: { run: Run; query: UseQueryResult<Run>; tab: string | undefined }): ReactNode {
  const inFlight = useLiveRun(run);
  const overview = (
    <>
      {run.aftermath && <Aftermath aftermath={run.aftermath} />}
      {run.components.length > 0 && <ComponentGraph run={run} inFlight={inFlight} />}
      <Plan run={run} />
    </>
  );
  const code = <CodeChanges name={{ stack: run.stack, id: run.configurationId }} deployment={run.deployment} />;
  const outputs = (
    <Section title={`Current outputs of ${run.deployment}`}>
      <Outputs name={run} />
    </Section>
  );
  return (
    <Page
      title={`${runTitle(run)}: ${run.deployment}`}
      trail={[
        { title: 'Stacks', path: '/stacks' },
        { title: run.stack, path: stackPath(run.stack) },
        { title: run.deployment, path: deploymentPath(run) },
      ]}
      badges={
        <span role="status">
          <RunBadges run={run} />
        </span>
      }
      summary={<Summary run={run} />}
      actions={<RunActions run={run} />}
    >
      <Loaded query={query}>{() => <RunNotices run={run} />}</Loaded>
      <Tabs
        base={runPath(run.id)}
        current={tab}
        tabs={[
          { title: 'Plan', content: overview },
          { title: 'Code', segment: 'code', content: code },
          { title: 'Jobs and logs', segment: 'jobs', content: <Jobs run={run} /> },
          { title: 'Outputs', segment: 'outputs', content: outputs },
          { title: 'Details', segment: 'details', content: <RunDetails run={run} /> },
        ]}
      />
    </Page>
  );
}

function Summary({ run }: { run: Run }): ReactNode {
  const { createdAt, commit, engine } = run;
  const took = timeTaken(run);
  return (
    <>
      Started <Time at={createdAt} /> by {startedBy(run)}
      {commit && (
        <>
          {' '}
          · commit <Code>{commit.slice(0, 7)}</Code>
        </>
      )}
      {engine && ` · ${engineTitle(engine)}`}
      {took && ` · took ${took}`}
    </>
  );
}
