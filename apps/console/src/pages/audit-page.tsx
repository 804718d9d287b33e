import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { AuditEvent } from '#contracts';
import { printable } from '#printable';
import { api } from '../api/client.js';
import { useList } from '../api/use-list.js';
import { runPath, stackPath } from '../paths.js';
import { Page } from '../ui/page.js';
import { setParameters, useParameter } from '../ui/parameters.js';
import { SearchBox } from '../ui/search.js';
import { StackFilter } from '../ui/stack-filter.js';
import { Empty, Listed } from '../ui/states.js';
import { Table } from '../ui/table.js';
import { ExactTime } from '../ui/time.js';

export function AuditPage(): ReactNode {
  const [stack] = useParameter('stack');
  const [actor] = useParameter('actor');
  const [action] = useParameter('action');
  const [from] = useParameter('from');
  const [to] = useParameter('to');
  const filter = {
    stack: stack || undefined,
    actor: actor.trim() || undefined,
    action: action.trim() || undefined,
    since: startOfDay(from),
    before: startOfDay(to, 1),
  };
  const list = useList(['audit', filter], () => api.access.audit(filter));
  const filters = (
    <>
      <SearchBox label="Actor" parameter="actor" />
      <SearchBox label="Action" parameter="action" />
      <DateField label="From" parameter="from" />
      <DateField label="To" parameter="to" />
      <StackFilter />
    </>
  );
  return (
    <Page
      title="Audit log"
      summary="Newest first. Type or choose an actor or an action in full, such as outputs.read."
      actions={filters}
    >
      <Listed
        list={list}
        empty={<Empty title="No events">Lift any filter. Changes and reads of secrets appear here.</Empty>}
      >
        {(events) => (
          <div className="audit">
            <Table
              label="Audit events"
              rows={events}
              keyOf={({ id }) => id}
              columns={{
                Time: ({ at }) => <ExactTime at={at} />,
                Actor: (event) => <FilterButton parameter="actor" value={event.actor} />,
                Action: (event) => <FilterButton parameter="action" value={event.action} />,
                Stack: (event) => event.stack && <Link href={stackPath(event.stack)}>{event.stack}</Link>,
                Details: (event) => <Details {...event} />,
              }}
            />
          </div>
        )}
      </Listed>
    </Page>
  );
}

/** In the reader's time zone, as the events are shown. */
function startOfDay(date: string, daysLater = 0): string | undefined {
  const moment = new Date(`${date}T00:00`);
  moment.setDate(moment.getDate() + daysLater);
  return moment.getFullYear() < 9999 ? moment.toISOString() : undefined;
}

function DateField({ label, parameter }: { label: string; parameter: string }): ReactNode {
  const [date, setDate] = useParameter(parameter);
  return (
    <label className="check">
      {label}
      <input type="date" value={date} onChange={({ target }) => setDate(target.value)} />
    </label>
  );
}

function FilterButton({ parameter, value }: { parameter: string; value: string }): ReactNode {
  return (
    <button
      className="as-text"
      title={`Show only this ${parameter}`}
      onClick={() => setParameters({ [parameter]: value })}
    >
      {printable(value)}
    </button>
  );
}

function Details({ details }: AuditEvent): ReactNode {
  const known = Object.entries(details).filter(([, value]) => value !== null);
  if (known.length === 0) return null;
  return (
    <dl className="pairs">
      {known.map(([key, value]) => {
        const text = printable(typeof value === 'string' ? value : JSON.stringify(value));
        return (
          <div key={key}>
            <dt>{key}</dt>
            <dd>{key === 'run' ? <Link href={runPath(text)}>{text}</Link> : text}</dd>
          </div>
        );
      })}
    </dl>
  );
}
