import type { RunSummary } from '#contracts';
import { printable } from '#report';
import { reportOutcome } from '../follow/outcome.js';
import { FollowSession } from '../follow/session.js';
import { chooseDeployment, type DeploymentOptions } from '../target.js';
import type { Terminal } from '../terminal/terminal.js';

interface RestartOptions {
  autoApprove?: boolean;
}

export async function rollback(terminal: Terminal, options: DeploymentOptions & RestartOptions): Promise<void> {
  const session = await FollowSession.open(terminal);
  const target = await chooseDeployment(session.client, options);
  await follow(terminal, session, async () => {
    const run = await session.client.rollBack(target, { autoApprove: options.autoApprove });
    terminal.print([printable(`Rolling ${run.deployment} back from ${run.rollbackFrom} to ${run.configurationId}.`)]);
    return run;
  });
}

export async function retryRun(
  terminal: Terminal,
  { id, autoApprove }: RestartOptions & { id: string },
): Promise<void> {
  const session = await FollowSession.open(terminal);
  await follow(terminal, session, () => session.client.retry(id, { autoApprove }));
}

async function follow(terminal: Terminal, session: FollowSession, start: () => Promise<RunSummary>): Promise<void> {
  await reportOutcome(terminal, session.client, await session.start(async () => [await start()]));
}
