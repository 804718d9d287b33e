import { useQuery } from '@tanstack/react-query';
import { ChevronDown, ChevronUp, Download } from 'lucide-react';
import { useEffect, useMemo, useRef, useState, type ReactNode } from 'react';
import type { Job } from '#contracts';
import { printableLines, plural } from '#printable';
import { UNTIL_LOADED } from '../api/cache.js';
import { api } from '../api/client.js';
import { download } from '../ui/download.js';
import { useParameter } from '../ui/parameters.js';
import { SearchBox } from '../ui/search.js';
import { Empty, Loaded } from '../ui/states.js';
import { LogLines } from './log-lines.js';

const LIVE_POLL_MS = 1000;

export function Log({ job, scrollsIntoView }: { job: Job; scrollsIntoView: boolean }): ReactNode {
  const query = useQuery({
    // With the status in the key, the log is read once more when the job ends.
    queryKey: ['log', job.id, job.status],
    queryFn: () => api.log(job.id),
    placeholderData: (previous) => previous,
    gcTime: 0,
    ...(job.status === 'running' ? { refetchInterval: LIVE_POLL_MS } : UNTIL_LOADED),
  });
  const place = useRef<HTMLDivElement>(null);
  const isLoaded = query.data !== undefined;
  useEffect(() => {
    if (scrollsIntoView && isLoaded) place.current?.scrollIntoView({ block: 'start' });
  }, [scrollsIntoView, isLoaded]);
  const empty = job.finishedAt ? (
    <Empty title="No log">The job wrote none, or it is older than logs are kept.</Empty>
  ) : (
    <Empty title="No log yet">Lines appear here as the job writes them.</Empty>
  );
  return (
    <div ref={place} className="log-place">
      <Loaded query={query}>{(text) => (text ? <SearchableLog job={job} text={text} /> : empty)}</Loaded>
    </div>
  );
}

function SearchableLog({ job, text }: { job: Job; text: string }): ReactNode {
  const [search] = useParameter('search');
  const [cursor, setCursor] = useState({ search, steps: 0 });
  const lines = useMemo(() => printableLines(text.trimEnd()), [text]);
  const pattern = useMemo(() => (search ? literalPattern(search) : undefined), [search]);
  const hits = useMemo(() => lines.flatMap((line, index) => (pattern?.test(line) ? [index] : [])), [lines, pattern]);
  const position = cursor.search === search ? cursor.steps : 0;
  const step = (by: number): void => setCursor({ search, steps: (position + by + hits.length) % hits.length || 0 });
  const found = hits.length > 0 ? `${position + 1} of ${plural(hits.length, 'line')}` : 'No match';

  return (
    <div className="card log">
      <header className="row">
        <SearchBox
          label="Search the log"
          parameter="search"
          onKeyDown={({ key, shiftKey }) => key === 'Enter' && step(shiftKey ? -1 : 1)}
        />
        {hits.length > 1 && (
          <>
            <button className="button quiet small" aria-label="Previous match" onClick={() => step(-1)}>
              <ChevronUp aria-hidden />
            </button>
            <button className="button quiet small" aria-label="Next match" onClick={() => step(1)}>
              <ChevronDown aria-hidden />
            </button>
          </>
        )}
        <output className="muted">{search && found}</output>
        <button className="button small" onClick={() => download(`${job.id}.log`, text)}>
          <Download aria-hidden /> Download
        </button>
      </header>
      <LogLines lines={lines} pattern={pattern} current={hits[position]} />
    </div>
  );
}

/** In a group, so that splitting a line by it keeps what it matched. */
function literalPattern(text: string): RegExp {
  return new RegExp(`(${text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')})`, 'i');
}
