import type { Diagnostic, StackdClient, StartRuns } from '#contracts';
import { COMMENT_LIMITS, plural, printable, renderMarkdown, type ReportedRun } from '#report';
import { CommandError, diagnosticsOf } from '../failure.js';
import type { Follower } from '../follow/follower.js';
import { exitStatusOf, problemsOf, reportOutcome } from '../follow/outcome.js';
import { FollowSession } from '../follow/session.js';
import { writePlanJson } from '../plan-json-files.js';
import { chooseStack, stackFolder, stackName } from '../target.js';
import { Terminal } from '../terminal/terminal.js';
import { uploadFolder } from '../upload.js';

type Operation = StartRuns['operation'];

interface DeployOptions {
  dir?: string;
  stack?: string;
  deployment?: string[];
  configuration?: string;
  autoApprove?: boolean;
  refreshOnly?: boolean;
  replace?: string[];
  changedOnly?: boolean;
  component?: string[];
  exclude?: string[];
  markdown?: boolean;
  planJson?: string;
  debug?: boolean;
  detailedExitcode?: boolean;
}

interface Followed {
  session: FollowSession;
  followers: Follower[];
  warnings: Diagnostic[];
}

export function plan(terminal: Terminal, options: Omit<DeployOptions, 'autoApprove'>): Promise<void> {
  return options.markdown ? planAsMarkdown(terminal, options) : deploy(terminal, 'plan', options);
}

export function apply(terminal: Terminal, options: Omit<DeployOptions, 'markdown' | 'planJson'>): Promise<void> {
  return deploy(terminal, 'apply', options);
}

export function destroy(
  terminal: Terminal,
  options: Omit<DeployOptions, 'markdown' | 'planJson' | 'refreshOnly' | 'replace' | 'changedOnly'>,
): Promise<void> {
  return deploy(terminal, 'destroy', options);
}

async function deploy(terminal: Terminal, operation: Operation, options: DeployOptions): Promise<void> {
  const { session, followers, warnings } = await startAndFollow(terminal, operation, options);
  await reportOutcome(terminal, session.client, followers, { warnings, detailedExitcode: options.detailedExitcode });
}

/** As with --json, standard output is one document, also on failure. It fits a pull request's comment. */
async function planAsMarkdown(terminal: Terminal, options: DeployOptions): Promise<void> {
  const stack = stackName(options);
  const print = (runs: ReportedRun[], diagnostics: Diagnostic[]): void =>
    terminal.printData(renderMarkdown({ stack, runs, diagnostics }, COMMENT_LIMITS.github));
  try {
    const { session, followers, warnings } = await startAndFollow(new Terminal(terminal.host, true), 'plan', options);
    terminal.exitStatus = exitStatusOf(followers, options.detailedExitcode);
    const consoleUrl = session.client.url.replace(/\/+$/, '');
    const runs = followers.map(({ run, plan: latest }) => ({ run, plan: latest, url: `${consoleUrl}/runs/${run.id}` }));
    print(runs, [...warnings, ...problemsOf(followers)]);
  } catch (error) {
    print([], diagnosticsOf(error));
    throw error;
  }
}

async function startAndFollow(terminal: Terminal, operation: Operation, options: DeployOptions): Promise<Followed> {
  if (options.configuration !== undefined && options.dir !== undefined)
    throw new CommandError(
      'Both a folder and --configuration',
      'Leave out the folder. To name the stack, use --stack.',
    );
  // A wrong folder or name is reported even without a server.
  stackFolder(options.dir);
  const stack = stackName(options);
  const session = await FollowSession.open(terminal);
  const { client } = session;

  const configuration = await (options.configuration === undefined
    ? uploadFolder(terminal, client, options)
    : client.configurations.get({ stack: await chooseStack(client, options), id: options.configuration }));

  const { autoApprove, refreshOnly, replace, changedOnly } = options;
  const deployments = options.deployment && [...new Set(options.deployment)];
  const request = {
    configurationId: configuration.id,
    operation,
    deployments,
    autoApprove,
    refreshOnly,
    replace,
    changedOnly,
    include: options.component,
    exclude: options.exclude,
    debug: options.debug,
    planJson: options.planJson === undefined ? undefined : true,
  };
  const followers = await session.start(async () => (await client.startRuns(stack, request)).runs);
  await handOverWhatWasKept(terminal, client, followers, options);
  return { session, followers, warnings: configuration.diagnostics };
}

async function handOverWhatWasKept(
  terminal: Terminal,
  client: StackdClient,
  followers: readonly Follower[],
  { planJson, debug }: DeployOptions,
): Promise<void> {
  let files = 0;
  for (const { run, plan: latest } of followers) {
    if (debug)
      terminal.print([printable(`For the debug logs of ${run.deployment}: stackd run logs --debug ${run.id}`)]);
    if (planJson !== undefined) files += await writePlanJson(client, planJson, run, latest);
  }
  if (planJson !== undefined)
    terminal.print([
      printable(`Wrote ${plural(files, 'plan')} to ${planJson}. Sensitive values are in the clear there.`),
    ]);
}
