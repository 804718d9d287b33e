import type { AuditEvent, AuditQuery } from '#contracts';
import { table, time } from '#report';
import { connect } from '../connect.js';
import { collect } from '../target.js';
import type { Terminal } from '../terminal/terminal.js';

export async function listEvents(
  terminal: Terminal,
  { stack, actor, action, since, before, limit }: Omit<AuditQuery, 'cursor'>,
): Promise<void> {
  const events = await collect((await connect(terminal)).access.audit({ stack, actor, action, since, before }), limit);
  const rows = events.map((event) => [time(event.at), event.actor, event.action, event.stack ?? '', detailsOf(event)]);
  terminal.report(events, table(['TIME', 'ACTOR', 'ACTION', 'STACK', 'DETAILS'], rows, 'There are no such events.'));
}

function detailsOf({ details }: AuditEvent): string {
  const shown = (value: unknown): string => JSON.stringify(value).replace(/^"([^\s"]+)"$/, '$1');
  return Object.entries(details)
    .map(([name, value]) => `${name}=${shown(value)}`)
    .join(' ');
}
