import { describeOrigin, type EngineName, type Stack } from '#contracts';
import { indent, printable, table } from '#report';
import { connect } from '../connect.js';
import { formatInterval, parseInterval } from '../interval.js';
import { collect, ensureStack, refuseIfFromElsewhere, stackName } from '../target.js';
import type { Terminal } from '../terminal/terminal.js';

interface SetOptions {
  stack?: string;
  engine?: EngineName | 'any';
  project?: string;
  pool?: string;
  applyPool?: string;
  componentInSubject?: boolean;
  separateApprover?: boolean;
  changedOnly?: boolean;
  driftEvery?: string;
  forgetRepository?: boolean;
  reuseName?: boolean;
}

export async function listStacks(terminal: Terminal): Promise<void> {
  const stacks = await collect((await connect(terminal)).stacks());
  terminal.report(stacks, stackTable(stacks));
}

export async function setStack(terminal: Terminal, options: SetOptions): Promise<void> {
  const name = stackName(options);
  const { engine, project, pool, applyPool, componentInSubject, separateApprover, changedOnly, driftEvery } = options;
  const settings = {
    project,
    pool,
    componentInSubject,
    separateApprover,
    changedOnly,
    engine: engine === 'any' ? null : engine,
    applyPool: applyPool === '' ? null : applyPool,
    driftInterval: driftEvery === undefined ? undefined : parseInterval(driftEvery),
  };
  const client = await connect(terminal);
  const found = await ensureStack(client, { name, reuseName: options.reuseName, ...settings });
  refuseIfFromElsewhere(found.stack, options);
  if (options.forgetRepository) await client.forgetOrigin(name);
  const stack = found.isNew ? found.stack : await client.updateStack(name, settings);
  terminal.report(stack, stackTable([stack]));
}

export async function deleteStack(terminal: Terminal, { stack }: { stack: string }): Promise<void> {
  const deleted = await (await connect(terminal)).deleteStack(stack);
  const list = (heading: string, items: string[]): string[] =>
    items.length > 0 ? [heading, ...indent(items.map(printable), 2)] : [];
  terminal.report(deleted, [
    printable(`Deleted stack ${deleted.name}.`),
    ...list('With it went:', deleted.withdrawn),
    ...list('Remove these yourself:', deleted.remaining),
  ]);
}

function stackTable(stacks: readonly Stack[]): string[] {
  const rows = stacks.map((each) => [
    each.name,
    each.project,
    each.engine ?? 'any',
    each.pool,
    each.applyPool ?? each.pool,
    notesOn(each),
  ]);
  return table(['NAME', 'PROJECT', 'ENGINE', 'POOL', 'APPLY POOL', 'NOTE'], rows, 'There are no stacks.');
}

function notesOn({ componentInSubject, separateApprover, changedOnly, driftInterval, readers, origin }: Stack): string {
  const notes = [
    componentInSubject && 'component in subject',
    separateApprover && 'separate approver',
    changedOnly && 'git plans only what changed',
    driftInterval && `drift check every ${formatInterval(driftInterval)}`,
    readers.length > 0 && `read by ${readers.join(', ')}`,
    origin && `from ${describeOrigin(origin)}`,
  ];
  return notes.filter(Boolean).join('; ');
}
