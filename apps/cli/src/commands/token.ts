import { describeGrant, type Role, type WorkerOperation } from '#contracts';
import { printable, table, time } from '#report';
import { connect } from '../connect.js';
import { CommandError } from '../failure.js';
import { collect } from '../target.js';
import type { Terminal } from '../terminal/terminal.js';

interface Named {
  name: string;
}

interface TokenOptions extends Named {
  role: Role;
  stack?: string[];
  deployment?: string[];
  allStacks?: boolean;
  readSecrets?: boolean;
  expiresInDays?: number;
}

interface WorkerTokenOptions extends Named {
  pool: string;
  only?: WorkerOperation;
  expiresInDays?: number;
}

export async function listTokens(terminal: Terminal): Promise<void> {
  const tokens = await collect((await connect(terminal)).access.tokens());
  const rows = tokens.map((token) => [token.name, describeGrant(token), expiry(token)]);
  terminal.report(tokens, table(['NAME', 'ACCESS', 'EXPIRES'], rows, 'There are no API tokens.'));
}

export async function createToken(terminal: Terminal, options: TokenOptions): Promise<void> {
  const { name, role, stack: stacks, deployment: deployments, allStacks, readSecrets, expiresInDays } = options;
  if (!stacks && !allStacks) throw new CommandError('The token is for no stack', 'Give --stack NAME, or --all-stacks.');
  const created = await (
    await connect(terminal)
  ).access.createToken({ name, role, stacks, deployments, readSecrets, expiresInDays });
  showOnce(terminal, created, describeGrant(created));
}

export async function revokeToken(terminal: Terminal, { name }: Named): Promise<void> {
  await (await connect(terminal)).access.revokeToken(name);
  terminal.report({ name }, [printable(`Revoked token ${name}.`)]);
}

export async function listWorkerTokens(terminal: Terminal): Promise<void> {
  const tokens = await collect((await connect(terminal)).access.workerTokens());
  const rows = tokens.map((token) => [token.name, token.pool, token.operations.join(', '), expiry(token)]);
  terminal.report(tokens, table(['NAME', 'POOL', 'OPERATIONS', 'EXPIRES'], rows, 'There are no worker tokens.'));
}

export async function createWorkerToken(
  terminal: Terminal,
  { name, pool, only, expiresInDays }: WorkerTokenOptions,
): Promise<void> {
  const operations: WorkerOperation[] = only ? [only] : ['plan', 'apply'];
  const created = await (await connect(terminal)).access.createWorkerToken({ name, pool, operations, expiresInDays });
  showOnce(terminal, created, `${operations.join(' and ')} jobs of pool ${pool}`);
}

export async function revokeWorkerToken(terminal: Terminal, { name }: Named): Promise<void> {
  await (await connect(terminal)).access.revokeWorkerToken(name);
  terminal.report({ name }, [printable(`Revoked worker token ${name}.`)]);
}

/** Standard output gets the token alone, for a script to capture. */
function showOnce(
  terminal: Terminal,
  created: Named & { token: string; expiresAt: string | null },
  access: string,
): void {
  terminal.warn([
    printable(`Created ${created.name}: ${access}. Expires: ${expiry(created)}. It is shown only this once.`),
  ]);
  terminal.report(created, [printable(created.token)]);
}

function expiry({ expiresAt }: { expiresAt: string | null }): string {
  if (expiresAt === null) return 'never';
  return Date.parse(expiresAt) > Date.now() ? time(expiresAt) : `${time(expiresAt)} (expired)`;
}
