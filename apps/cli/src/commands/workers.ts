import { table, time } from '#report';
import { connect } from '../connect.js';
import { collect } from '../target.js';
import type { Terminal } from '../terminal/terminal.js';

export async function listWorkers(terminal: Terminal): Promise<void> {
  const workers = await collect((await connect(terminal)).workers());
  const rows = workers.map(({ name, pool, engines, operations, lastSeenAt }) => [
    name,
    pool,
    engines.map((engine) => `${engine.name} ${engine.version}`).join(', '),
    operations.join(', '),
    time(lastSeenAt),
  ]);
  const none = 'There are no workers. Start one with "stackd worker".';
  terminal.report(workers, table(['NAME', 'POOL', 'ENGINES', 'TAKES', 'LAST SEEN'], rows, none));
}
