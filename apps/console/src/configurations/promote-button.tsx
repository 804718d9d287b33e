import { Rocket } from 'lucide-react';
import type { ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import type { ConfigurationSummary } from '#contracts';
import { api } from '../api/client.js';
import { runPath } from '../paths.js';
import { useViewer } from '../session/permissions.js';
import { ActionButton } from '../ui/action-button.js';

export function PromoteButton({
  configuration,
  deployment,
}: {
  configuration: ConfigurationSummary;
  deployment: string;
}): ReactNode {
  const { id, stack, speculative, deployments } = configuration;
  if (!useViewer().may('approve', stack, deployment) || speculative || !deployments.includes(deployment)) return null;

  async function promote(): Promise<void> {
    const [run] = (await api.startRuns(stack, { configurationId: id, operation: 'apply', deployments: [deployment] }))
      .runs;
    if (run) navigate(runPath(run.id));
  }

  return (
    <ActionButton icon={Rocket} title={`Promote this configuration to ${deployment}`} verb="Promote" act={promote}>
      <p>Starts a run that applies it there. Its plan is reviewed like any other.</p>
    </ActionButton>
  );
}
