import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { Injectable } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { isFinal, ProblemError } from '#contracts';
import { Database, Logger } from '../../../platform/index.js';
import { READ_AT_ONCE, RunEvents } from '../store/run-events.js';

/** Proxies close a stream that says nothing for long. */
const KEEP_ALIVE_MS = 15_000;

/** Sends a run's events as server-sent events, until its final status. */
@Injectable()
export class EventStreams {
  constructor(
    private readonly db: Database,
    private readonly events: RunEvents,
    private readonly logger: Logger,
  ) {}

  async send(runId: string, lastEventId: string | undefined, reply: FastifyReply): Promise<void> {
    if (!/^\d{1,9}$/.test(lastEventId ?? '0'))
      throw new ProblemError('invalid_request', 'Last-Event-ID is not the id of an event.');
    const after = Number(lastEventId ?? 0);
    const run = await this.db.run.findUnique({ where: { id: runId }, select: { eventCount: true, finishedAt: true } });
    if (!run) throw new ProblemError('not_found', `There is no run ${runId}.`);
    // This status tells an EventSource not to come back.
    if (run.finishedAt && after >= run.eventCount) return void reply.status(204).send();

    const response = reply.hijack().raw;
    response.writeHead(200, {
      'content-type': 'text/event-stream',
      'cache-control': 'no-store',
      'x-accel-buffering': 'no',
    });
    response.flushHeaders();
    try {
      await this.#follow(runId, after, response);
    } catch (err) {
      if (!response.destroyed) this.logger.warn({ err, runId }, 'An event stream broke off');
    }
    response.end();
  }

  async #follow(runId: string, after: number, response: ServerResponse): Promise<void> {
    let wake = (): void => undefined;
    const closed = new AbortController();
    const stopListening = this.events.listen(runId, () => wake());
    const keepAlive = setInterval(() => response.write(':\n\n'), KEEP_ALIVE_MS);
    response.once('close', () => {
      closed.abort();
      wake();
    });
    try {
      for (let last = after; !response.destroyed;) {
        const news = new Promise<void>((resolve) => (wake = resolve));
        const batch = await this.events.after(runId, last);
        for (const { sequence, event } of batch) {
          last = sequence;
          if (!response.write(`id: ${sequence}\ndata: ${JSON.stringify(event)}\n\n`))
            await once(response, 'drain', closed);
          if (event.type === 'run' && isFinal(event.status)) return;
        }
        if (batch.length < READ_AT_ONCE) await news;
      }
    } finally {
      clearInterval(keepAlive);
      stopListening();
    }
  }
}
