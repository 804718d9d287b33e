import type { UseQueryResult } from '@tanstack/react-query';
import { CircleAlert, Inbox, LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { isProblem } from '#contracts';
import { isOutage } from '../api/outage.js';
import type { List } from '../api/use-list.js';
import { Notice } from './notice.js';

export function Loading(): ReactNode {
  return (
    <p className="loading" role="status">
      <LoaderCircle aria-hidden className="spin" /> Loading…
    </p>
  );
}

interface EmptyProps {
  title: string;
  icon?: LucideIcon;
  /** What to do next. */
  children: ReactNode;
}

export function Empty({ title, icon: Icon = Inbox, children }: EmptyProps): ReactNode {
  return (
    <div className="empty">
      <Icon aria-hidden />
      <strong>{title}</strong>
      <div>{children}</div>
    </div>
  );
}

export function Failure({ error, retry }: { error: Error; retry: () => unknown }): ReactNode {
  const isLasting = isProblem(error, 'forbidden', 'not_found', 'invalid_request', 'configuration_removed');
  const { title, advice } = explain(error);
  return (
    <div role="alert">
      <Empty title={title} icon={CircleAlert}>
        <p>{error.message}</p>
        <p>{advice}</p>
        {!isLasting && (
          <button className="button" onClick={() => void retry()}>
            Try again
          </button>
        )}
      </Empty>
    </div>
  );
}

function explain(error: Error): { title: string; advice: ReactNode } {
  const home = <Link href="/stacks">stacks</Link>;
  if (isProblem(error, 'forbidden')) return { title: 'You may not see this', advice: 'Ask an admin for the role.' };
  if (isProblem(error, 'not_found'))
    return { title: 'Not found', advice: <>Check the link, or start from the {home}.</> };
  if (isProblem(error, 'configuration_removed')) return { title: 'The files are gone', advice: null };
  if (isProblem(error, 'invalid_request'))
    return { title: 'Not understood', advice: 'Check the link and the filters.' };
  if (isOutage(error))
    return { title: 'The server is not answering', advice: 'Check that stackd is running. This page keeps trying.' };
  return { title: 'Something went wrong', advice: 'If stackd was upgraded, reload this page.' };
}

interface LoadedProps<Data> {
  query: UseQueryResult<Data>;
  children: (data: Data) => ReactNode;
}

/** Data that could not be refreshed stays in view, marked as such. An outage has one banner for the whole page. */
export function Loaded<Data>({ query: { data, error, refetch }, children }: LoadedProps<Data>): ReactNode {
  const failure = isOutage(error) ? null : error;
  if (data === undefined) return failure ? <Failure error={failure} retry={refetch} /> : <Loading />;
  return (
    <>
      {failure && <Notice tone="warning">This may be out of date. {failure.message}</Notice>}
      {children(data)}
    </>
  );
}

interface ListedProps<Item> {
  list: List<Item>;
  empty: ReactNode;
  children: (items: Item[]) => ReactNode;
}

export function Listed<Item>({ list, empty, children }: ListedProps<Item>): ReactNode {
  return (
    <Loaded query={list.query}>
      {({ items, hasMore }) => (
        <>
          {items.length > 0 ? children(items) : empty}
          {hasMore && <ShowMore onClick={list.showMore} />}
        </>
      )}
    </Loaded>
  );
}

export function ShowMore({ left, onClick }: { left?: number; onClick: () => void }): ReactNode {
  return (
    <button className="button more" onClick={onClick}>
      Show more{left !== undefined && ` (${left} left)`}
    </button>
  );
}
