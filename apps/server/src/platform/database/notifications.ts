import pg from 'pg';
import type { Logger } from '../logger.js';
import { connectionTo, type Transaction } from './database.js';
import { Prisma } from './rows.js';

/** All channels share one of PostgreSQL's, so that listening takes effect at once, without a round trip. */
const CARRIER = 'stackd';
const RECONNECT_MS = 500;

interface Listener {
  channel: string;
  handler: (payload: string) => unknown;
  onGap?: () => unknown;
}

/** Tells every server, this one included, that something changed. */
export class Notifications {
  readonly #listeners = new Set<Listener>();
  #client?: pg.Client;
  #retry?: NodeJS.Timeout;
  #closed = false;

  private constructor(
    private readonly url: string,
    private readonly logger: Logger,
  ) {}

  static async connect(url: string, logger: Logger): Promise<Notifications> {
    const notifications = new Notifications(url, logger);
    await notifications.#connect();
    return notifications;
  }

  /** Delivered when the transaction commits. The payload is unencrypted and under 8 kB: send ids. */
  async notify(tx: Transaction, channel: string, payload: string): Promise<void> {
    await tx.$executeRaw(this.statement(channel, payload));
  }

  /** What `notify` runs, for a caller that joins it to a statement of its own. */
  statement(channel: string, payload: string): Prisma.Sql {
    return Prisma.sql`SELECT pg_notify(${CARRIER}, ${JSON.stringify([channel, payload])})`;
  }

  /** Gives a function that stops listening. `onGap` is called after a reconnection, when some may have been missed. */
  listen(channel: string, handler: Listener['handler'], onGap?: Listener['onGap']): () => void {
    const listener = { channel, handler, onGap };
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#retry);
    await this.#client?.end();
  }

  async #connect(): Promise<void> {
    const client = new pg.Client(connectionTo(this.url));
    client.on('error', (err) => this.logger.warn({ err }, 'Lost the connection that listens to PostgreSQL'));
    client.on('notification', ({ payload = '' }) => void this.#safely(() => this.#deliver(payload)));
    try {
      await client.connect();
      await client.query(`LISTEN ${CARRIER}`);
    } catch (error) {
      await client.end();
      throw error;
    }
    this.#client = client;
    client.once('end', () => this.#reconnectSoon());
    if (this.#closed) await client.end();
    else for (const { onGap } of this.#listeners) void this.#safely(() => onGap?.());
  }

  #reconnectSoon(): void {
    if (this.#closed) return;
    this.#retry = setTimeout(() => void this.#connect().catch(() => this.#reconnectSoon()), RECONNECT_MS);
  }

  #deliver(message: string): void {
    const [channel, payload] = JSON.parse(message) as [string, string];
    for (const listener of this.#listeners) {
      if (listener.channel === channel) void this.#safely(() => listener.handler(payload));
    }
  }

  async #safely(action: () => unknown): Promise<void> {
    try {
      await action();
    } catch (err) {
      this.logger.error({ err }, 'Could not handle a notification');
    }
  }
}
