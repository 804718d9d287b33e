import { EventSourceParserStream, type EventSourceMessage } from 'eventsource-parser/stream';
import { RunEvent, isFinal } from '../run.js';
import type { Transport } from './transport.js';

const RECONNECT_PAUSE_MS = 250;

/** Each event of a run once, from its start to its final status, over as many connections as that takes. */
export async function* runEvents(transport: Transport, runId: string): AsyncGenerator<RunEvent> {
  const headers: Record<string, string> = { accept: 'text/event-stream' };
  for (;;) {
    const response = await transport.open({ path: ['runs', runId, 'events'], headers });
    for await (const { id, data } of messagesOf(response)) {
      if (id) headers['last-event-id'] = id;
      if (!data) continue;
      const event = RunEvent.parse(JSON.parse(data));
      yield event;
      if (event.type === 'run' && isFinal(event.status)) return;
    }
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_PAUSE_MS));
  }
}

async function* messagesOf({ body }: Response): AsyncGenerator<EventSourceMessage> {
  if (!body) return;
  try {
    yield* body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
  } catch {
    // A broken connection is resumed like one that ended. If the server is gone for good, reconnecting says so.
  }
}
