import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import { useHistoryState } from 'wouter/use-browser-location';
import type { Job, Run } from '#contracts';
import { useJobs } from '../api/queries.js';
import { covers } from '../graph/nodes.js';
import { Section } from '../ui/page.js';
import { useParameter } from '../ui/parameters.js';
import { FilterChip, SearchBox } from '../ui/search.js';
import { Empty, Loaded } from '../ui/states.js';
import { Status } from '../ui/status.js';
import { matches } from '../ui/text.js';
import { Identities } from './identities.js';
import { KeptFiles } from './kept-files.js';
import { Log } from './log.js';
import { jobTitle, Timeline } from './timeline.js';

export function Jobs({ run }: { run: Run }): ReactNode {
  const query = useJobs(run);
  return (
    <Loaded query={query}>
      {(jobs) => (jobs.length > 0 ? <JobBrowser run={run} jobs={jobs} /> : <NoJobs run={run} />)}
    </Loaded>
  );
}

function JobBrowser({ run, jobs }: { run: Run; jobs: Job[] }): ReactNode {
  const [selection] = useParameter('component');
  const [filter] = useParameter('filter');
  const [chosen, choose] = useParameter('job');
  const [picked, setPicked] = useState('');
  // A link to a log scrolls to it. A choice that is made on this page leaves the page where it is.
  const isFromNotice = useHistoryState<{ showsLog?: boolean } | null>()?.showsLog === true;
  const isLinked = isFromNotice || (chosen !== '' && chosen !== picked);
  function pick(id: string): void {
    setPicked(id);
    choose(id);
  }
  const shown = jobs.filter(
    (job) => covers(selection, job.component ?? '') && matches(`${jobTitle(job)} ${job.status}`, filter),
  );
  const job = chosen ? jobs.find(({ id }) => id === chosen) : defaultJob(shown);
  // Otherwise the default job changes as the run goes on, and replaces the log that is being read.
  function pin(): void {
    if (job && (!chosen || isFromNotice)) pick(job.id);
  }
  const tools = (
    <>
      <FilterChip parameter="component" />
      <SearchBox label="Filter jobs" parameter="filter" />
    </>
  );
  return (
    <>
      <Section title="Timeline" tools={tools}>
        {shown.length > 0 ? (
          <Timeline jobs={shown} selected={job?.id} onSelect={pick} />
        ) : (
          <Empty title="No job matches">Lift the filter, or try a component's name or a status.</Empty>
        )}
      </Section>
      {chosen && !job && (
        <Empty title="Job not found">This run has no such job. Check the link, or choose one above.</Empty>
      )}
      {job && (
        <Section title={jobTitle(job)} tools={<Status status={job.status} />}>
          <Identities job={job} />
          <KeptFiles key={job.id} run={run} job={job} />
          <div onFocus={pin} onPointerDown={pin} onWheel={pin}>
            <Log key={job.id} job={job} scrollsIntoView={isLinked} />
          </div>
        </Section>
      )}
    </>
  );
}

function defaultJob(jobs: Job[]): Job | undefined {
  return (
    jobs.find(({ status }) => status === 'failed') ??
    jobs.find(({ status, startedAt }) => status === 'cancelled' && startedAt) ??
    jobs.find(({ status }) => status === 'running') ??
    jobs.findLast(({ kind, startedAt }) => kind !== 'evaluate' && startedAt) ??
    jobs[0]
  );
}

function NoJobs({ run }: { run: Run }): ReactNode {
  if (run.finishedAt) return <Empty title="No jobs">The run ended without any. Its details tell when.</Empty>;
  return (
    <Empty title="No jobs yet">
      They appear when the run starts. If it does not, look at the <Link href="/workers">workers</Link>.
    </Empty>
  );
}
