import {
  type ConnectGit,
  type GitCommit,
  type GitConnection,
  type RerunGit,
  type StackdClient,
  type UpdateGit,
  isProblem,
} from '#contracts';
import { printable } from '#printable';
import { aligned, bold, indent, paragraphs, renderDiagnostics, table, time, yellow } from '#report';
import { connect } from '../connect.js';
import { CommandError } from '../failure.js';
import { newSecret } from '../new-secret.js';
import { collect, ensureStack, refuseIfFromElsewhere, stackName } from '../target.js';
import { readSecret } from '../terminal/secret.js';
import type { Terminal } from '../terminal/terminal.js';

interface InStack {
  stack?: string;
}

type ConnectOptions = InStack &
  UpdateGit &
  Pick<ConnectGit, 'host' | 'apiUrl'> & { url: string; appId?: number; newSecret?: boolean };

const SECRET_VARIABLE = 'STACKD_GIT_WEBHOOK_SECRET';

const OUTCOMES: Record<Exclude<GitCommit['outcome'], 'started'>, string> = {
  untouched: 'no file of the stack changed',
  invalid: 'the configuration has errors',
  fork: 'from a fork, which is not allowed',
  conflict: 'has conflicts with the branch',
};

export async function connectGit(terminal: Terminal, options: ConnectOptions): Promise<void> {
  const { url, host, apiUrl, appId } = options;
  const stack = stackName(options);
  const client = await connect(terminal);
  if (appId && terminal.host.stdin.isTTY)
    throw new CommandError("The app's private key is needed", 'Give its file on standard input: < KEY.pem');
  const input = (await readSecret(terminal, 'Access token')).trim();
  const credentials = appId ? { app: { id: appId, privateKey: input } } : { token: input };
  const found = await ensureStack(client, { name: stack });
  if (found.isNew) terminal.print([`Created stack ${stack}.`]);
  refuseIfFromElsewhere(found.stack, options);

  const given = terminal.host.env[SECRET_VARIABLE]?.trim() || undefined;
  const made = !given && (options.newSecret || !(await follows(client, stack, url))) ? newSecret() : undefined;
  const request = { ...settingsIn(options), repository: url, host, apiUrl, ...credentials, secret: given ?? made };
  const connection = await client.integrations.connectGit(stack, request);
  const secret = made ? `${made} (shown only this once)` : given && `that of ${SECRET_VARIABLE}`;
  terminal.report(
    { ...connection, secret: made },
    paragraphs([settingLines(connection), secret ? webhookLines(connection, secret) : []]),
  );
}

export async function setGit(terminal: Terminal, options: InStack & UpdateGit): Promise<void> {
  const connection = await (await connect(terminal)).integrations.updateGit(stackName(options), settingsIn(options));
  terminal.report(connection, settingLines(connection));
}

export async function showGit(terminal: Terminal, options: InStack & { limit: number }): Promise<void> {
  const { integrations } = await connect(terminal);
  const connection = await integrations.git(stackName(options));
  const commits = await collect(integrations.gitCommits(connection.stack), options.limit);
  const rows = commits.map(({ sha, baseSha, pullRequest, createdAt, outcome, runIds }) => [
    sha.slice(0, 7),
    pullRequest === null ? 'push' : `#${pullRequest}${baseSha ? ` into ${baseSha.slice(0, 7)}` : ''}`,
    time(createdAt),
    outcome === 'started' ? runIds.join(', ') : OUTCOMES[outcome],
  ]);
  terminal.report(
    { ...connection, commits },
    paragraphs([
      settingLines(connection, [['Webhook', connection.webhookUrl]]),
      connection.problems.map(
        ({ message, retryAt }) => `${yellow('Problem:')} ${printable(message)} Next try: ${time(retryAt)}.`,
      ),
      table(['COMMIT', 'FROM', 'SEEN', 'RUNS'], rows, 'No commit has been seen yet.'),
      renderDiagnostics(commits.find(({ pullRequest }) => pullRequest === null)?.diagnostics ?? []),
    ]),
  );
}

export async function rerunGit(terminal: Terminal, { pullRequest, ...options }: InStack & RerunGit): Promise<void> {
  const connection = await (await connect(terminal)).integrations.rerunGit(stackName(options), { pullRequest });
  const what = pullRequest ? `Pull request #${pullRequest}` : `Branch ${connection.branch}`;
  terminal.report(connection, [
    printable(`${what} will be run again. See: stackd git show --stack ${connection.stack}`),
  ]);
}

export async function disconnectGit(terminal: Terminal, options: InStack): Promise<void> {
  const stack = stackName(options);
  await (await connect(terminal)).integrations.disconnectGit(stack);
  terminal.report({ stack }, [
    `Stack ${stack} follows no repository now. Revoke its token or key, and delete its webhook, on the host.`,
  ]);
}

async function follows(client: StackdClient, stack: string, url: string): Promise<boolean> {
  try {
    const { repository } = await client.integrations.git(stack);
    return URL.canParse(url) && repository === new URL(url).href.replace(/(\.git)?\/*$/, '');
  } catch (error) {
    if (!isProblem(error, 'not_found')) throw error;
    return false;
  }
}

function settingsIn({ branch, directory, pullRequests, allowForks, autoApprove }: UpdateGit): UpdateGit {
  return { branch, directory, pullRequests, allowForks, autoApprove };
}

function settingLines(connection: GitConnection, more: string[][] = []): string[] {
  const { pullRequests, allowForks, autoApprove } = connection;
  return facts([
    ['Stack', connection.stack],
    ['Repository', connection.repository],
    ['Access', connection.appId ? `GitHub App ${connection.appId}` : 'token'],
    ['Branch', connection.branch],
    ['Folder', connection.directory],
    ['Pushes', autoApprove ? 'applied at once' : 'applied once approved'],
    ['Pull requests', pullRequests ? `planned, ${allowForks ? 'also' : 'but not'} from forks` : 'ignored'],
    ...more,
  ]);
}

function webhookLines({ host, webhookUrl }: GitConnection, secret: string): string[] {
  const fields = {
    github: [
      ['Payload URL', webhookUrl],
      ['Content type', 'application/json'],
      ['Secret', secret],
      ['Events', 'Pushes, Pull requests'],
    ],
    gitlab: [
      ['URL', webhookUrl],
      ['Secret token', secret],
      ['Trigger', 'Push events, Merge request events'],
    ],
  };
  return ["In the repository's settings, under Webhooks, enter:", ...indent(facts(fields[host]), 2)];
}

function facts(rows: readonly string[][]): string[] {
  return aligned(rows.map(([label = '', value = '']) => [bold(label), printable(value)]));
}
