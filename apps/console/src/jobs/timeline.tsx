import { useVirtualizer } from '@tanstack/react-virtual';
import { KeyRound } from 'lucide-react';
import { useEffect, useRef, type ReactNode } from 'react';
import type { Job } from '#contracts';
import { printable } from '#printable';
import { cutInTheMiddle, nameAndKeys, shortAddress } from '../graph/nodes.js';
import { StatusIcon, toneOf } from '../ui/status.js';
import { duration, useNow } from '../ui/time.js';
import { timeScale } from './time-scale.js';

const ROW_HEIGHT = 30;
/** About as many characters as fit before a row's bar, and as many of those as are left to a name with keys. */
const ROOM = { address: 32, name: 14 };
const VERBS = { evaluate: 'Evaluate', plan: 'Plan', apply: 'Apply' };

export function jobTitle({ kind, component }: Job): string {
  return printable(`${VERBS[kind]} ${component ? shortAddress(component) : 'expressions'}`);
}

function rowTitle(job: Job): string {
  const [name, keys] = nameAndKeys(job.component ?? '', ROOM.address);
  return keys ? printable(`${VERBS[job.kind]} ${cutInTheMiddle(name, ROOM.name)}${keys}`) : jobTitle(job);
}

interface Props {
  jobs: Job[];
  selected: string | undefined;
  onSelect: (id: string) => void;
}

export function Timeline({ jobs, selected, onSelect }: Props): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer({
    count: jobs.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 10,
  });
  const now = useNow(jobs.some(({ finishedAt }) => !finishedAt) ? 500 : undefined);
  const scale = timeScale(jobs.map((job) => timesOf(job, now)));
  const hasRounds = jobs.some(({ round }) => round > 1);
  const selectedIndex = jobs.findIndex(({ id }) => id === selected);
  useEffect(() => rows.scrollToIndex(Math.max(0, selectedIndex)), [rows, selectedIndex]);

  return (
    <div className="card timeline">
      <div ref={scroller} role="group" aria-label="Jobs">
        <div style={{ height: rows.getTotalSize() }}>
          {rows.getVirtualItems().map(({ index, start: top }) => {
            const job = jobs[index];
            if (!job) return null;
            const { queued, started, ended } = timesOf(job, now);
            const span = (from: number, to: number): object => ({
              left: `${scale(from) * 100}%`,
              width: `${(scale(to) - scale(from)) * 100}%`,
            });
            return (
              <button
                key={job.id}
                style={{ top, height: ROW_HEIGHT }}
                aria-pressed={job.id === selected}
                title={`${job.status}, after ${duration(started - queued)} in the queue`}
                onClick={() => onSelect(job.id)}
              >
                <span className="name">
                  <StatusIcon status={job.status} />
                  <span>{rowTitle(job)}</span>
                  {job.identities.length > 0 && <KeyRound role="img" aria-label="with an identity" />}
                  {hasRounds && <small className="muted"> round {job.round}</small>}
                </span>
                <span className="track">
                  <i className="queued" style={span(queued, started)} />
                  {job.startedAt && (
                    <i
                      data-tone={job.kind === 'apply' || job.status !== 'succeeded' ? toneOf(job.status) : 'accent'}
                      style={span(started, ended)}
                    />
                  )}
                </span>
                <span className="muted">{job.startedAt ? duration(ended - started) : job.status}</span>
              </button>
            );
          })}
        </div>
      </div>
      <p className="muted">A thin line is time in the queue. Time with no job, as before an approval, is left out.</p>
    </div>
  );
}

function timesOf(job: Job, now: number): { queued: number; started: number; ended: number } {
  const queued = Date.parse(job.createdAt);
  const started = job.startedAt ? Date.parse(job.startedAt) : undefined;
  // The browser's clock may be behind the server's.
  const ended = job.finishedAt ? Date.parse(job.finishedAt) : Math.max(now, started ?? queued);
  return { queued, started: started ?? ended, ended };
}
