import type { StartRuns } from '#contracts';
import { packUpload } from '#sources';
import { reportOutcome } from '../follow/outcome.js';
import { Session } from '../follow/session.js';
import { ensureStack, stackFolder, stackName } from '../target.js';
import type { Terminal } from '../terminal/terminal.js';

interface DeployOptions {
  dir?: string;
  stack?: string;
  deployment?: string[];
  autoApprove?: boolean;
  detailedExitcode?: boolean;
}

export function deploy(
  operation: StartRuns['operation'],
): (terminal: Terminal, options: DeployOptions) => Promise<void> {
  return async (terminal, options) => {
    const folder = stackFolder(options.dir);
    const stack = stackName(options);
    const session = await Session.open(terminal);
    const { client } = session;

    const upload = await packUpload(folder);
    if (await ensureStack(client, { name: stack })) terminal.print([`Created stack ${stack}.`]);
    const configuration = await client.upload(stack, upload);

    const { autoApprove, detailedExitcode } = options;
    const deployments = options.deployment && [...new Set(options.deployment)];
    const request = { configurationId: configuration.id, operation, deployments, autoApprove };
    const followers = await session.own(async () => (await client.startRuns(stack, request)).runs);
    await reportOutcome(terminal, client, followers, { warnings: configuration.diagnostics, detailedExitcode });
  };
}
