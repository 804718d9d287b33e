import { type Deployment, type Diagnostic, type RoundPlan, type StackdClient, isProblem } from '#contracts';
import { bold, paragraphs, printable, renderDiagnostics, renderPlan } from '#report';
import { connect } from '../connect.js';
import { reportOutcome } from '../follow/outcome.js';
import { FollowSession } from '../follow/session.js';
import { driftText } from '../render/status.js';
import { collect, stackName } from '../target.js';
import type { Terminal } from '../terminal/terminal.js';

interface DriftOptions {
  stack?: string;
  deployment?: string[];
  detailedExitcode?: boolean;
}

interface DriftReport extends Pick<Deployment, 'drift'> {
  deployment: string;
  plan?: RoundPlan;
  diagnostics?: Diagnostic[];
}

export async function checkDrift(terminal: Terminal, options: DriftOptions): Promise<void> {
  const stack = stackName(options);
  const session = await FollowSession.open(terminal);
  const { client } = session;
  const followers = await session.start(
    async () => (await client.checkDrift(stack, { deployments: options.deployment })).runs,
  );
  await reportOutcome(terminal, client, followers, options);
}

export async function showDrift(terminal: Terminal, options: DriftOptions): Promise<void> {
  const stack = stackName(options);
  const client = await connect(terminal);
  const deployments = options.deployment
    ? await Promise.all(options.deployment.map((deployment) => client.deployment({ stack, deployment })))
    : await collect(client.deployments(stack));
  const reports = await Promise.all(deployments.map((each) => driftReportOf(client, each)));

  const statuses = reports.map(({ drift }) => drift?.status);
  if (options.detailedExitcode)
    terminal.exitStatus = statuses.includes('failed') ? 1 : statuses.includes('drifted') ? 2 : 0;
  const details = reports.map(({ deployment, plan, diagnostics = [] }) =>
    plan
      ? renderPlan(plan, deployment, 'drift')
      : renderDiagnostics(diagnostics.map((each) => ({ ...each, deployment }))),
  );
  const summaries = reports.map(({ deployment, drift }) => `${bold(printable(deployment))}: ${driftText(drift)}`);
  terminal.report(reports, paragraphs([...details, summaries.length > 0 ? summaries : ['There are no deployments.']]));
}

async function driftReportOf(client: StackdClient, { name: deployment, drift }: Deployment): Promise<DriftReport> {
  if (drift?.status === 'failed')
    return { deployment, drift, diagnostics: (await client.run(drift.runId)).diagnostics };
  if (drift?.status !== 'drifted') return { deployment, drift };
  // The server deletes old plans.
  const plan = await client.plan(drift.runId, 1).catch((error: unknown) => {
    if (!isProblem(error, 'not_found')) throw error;
    return undefined;
  });
  return { deployment, drift, plan };
}
