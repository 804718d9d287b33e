import { type Deployment, type Diagnostic, type RoundPlan, type StackdClient, isProblem } from '#contracts';
import { bold, paragraphs, printable, renderDiagnostics, renderPlan } from '#report';
import { connect } from '../connect.js';
import { reportOutcome } from '../follow/outcome.js';
import { Session } from '../follow/session.js';
import { driftText } from '../render/drift.js';
import { collect, stackName } from '../target.js';
import type { Terminal } from '../terminal/terminal.js';

interface DriftOptions {
  stack?: string;
  deployment?: string[];
  detailedExitcode?: boolean;
}

interface Finding extends Pick<Deployment, 'drift'> {
  deployment: string;
  plan?: RoundPlan;
  diagnostics?: Diagnostic[];
}

export async function checkDrift(terminal: Terminal, options: DriftOptions): Promise<void> {
  const stack = stackName(options);
  const session = await Session.open(terminal);
  const { client } = session;
  const followers = await session.own(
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
  const findings = await Promise.all(deployments.map((each) => findingOf(client, each)));

  const statuses = findings.map(({ drift }) => drift?.status);
  if (options.detailedExitcode)
    terminal.exitStatus = statuses.includes('failed') ? 1 : statuses.includes('drifted') ? 2 : 0;
  const details = findings.map(({ deployment, plan, diagnostics = [] }) =>
    plan
      ? renderPlan(plan, deployment, 'drift')
      : renderDiagnostics(diagnostics.map((each) => ({ ...each, deployment }))),
  );
  const verdicts = findings.map(({ deployment, drift }) => `${bold(printable(deployment))}: ${driftText(drift)}`);
  terminal.report(findings, paragraphs([...details, verdicts.length > 0 ? verdicts : ['There are no deployments.']]));
}

async function findingOf(client: StackdClient, { name: deployment, drift }: Deployment): Promise<Finding> {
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
