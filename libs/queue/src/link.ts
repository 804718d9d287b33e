import type { BackendFactory, IQueueBackend } from 'bullmq';
import pTimeout from 'p-timeout';

export const STORE_TIMEOUT_MS = 3000;

/**
 * Connections for BullMQ's queues and workers. BullMQ remembers a failed first connection for ever, so a link
 * is never reconnected: its user closes it and opens another.
 */
export interface Link {
  backend: BackendFactory<IQueueBackend, object>;
  options: { connection: object; prefix?: string; skipVersionCheck?: boolean };
  close(): void;
}

export type OpenLink = () => Promise<Link>;

/** Adds a timeout, since a frozen store keeps its connections open without answering. */
export function withTimeout<Answer>(request: Promise<Answer>): Promise<Answer> {
  return pTimeout(request, { milliseconds: STORE_TIMEOUT_MS, message: 'The queue did not answer.' });
}
