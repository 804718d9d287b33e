import type { EngineName, Stack } from '#contracts';
import { connect } from '../connect.js';
import { table } from '../render/text.js';
import { collect, ensureStack, stackName } from '../target.js';
import type { Terminal } from '../terminal/terminal.js';

interface SetOptions {
  stack?: string;
  engine?: EngineName | 'any';
  project?: string;
  pool?: string;
  applyPool?: string;
}

export async function listStacks(terminal: Terminal): Promise<void> {
  const stacks = await collect((await connect(terminal)).stacks());
  terminal.report(stacks, stackTable(stacks));
}

export async function setStack(terminal: Terminal, options: SetOptions): Promise<void> {
  const name = stackName(options);
  const { engine, project, pool, applyPool } = options;
  const settings = {
    project,
    pool,
    engine: engine === 'any' ? null : engine,
    applyPool: applyPool === '' ? null : applyPool,
  };
  const client = await connect(terminal);
  const stack = (await ensureStack(client, { name, ...settings })) ?? (await client.updateStack(name, settings));
  terminal.report(stack, stackTable([stack]));
}

function stackTable(stacks: readonly Stack[]): string[] {
  const rows = stacks.map((each) => [
    each.name,
    each.project,
    each.engine ?? 'any',
    each.pool,
    each.applyPool ?? each.pool,
  ]);
  return table(['NAME', 'PROJECT', 'ENGINE', 'POOL', 'APPLY POOL'], rows, 'There are no stacks.');
}
