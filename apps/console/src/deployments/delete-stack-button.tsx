import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { api } from '../api/client.js';
import { useViewer } from '../session/permissions.js';
import { ActionButton } from '../ui/action-button.js';

export function DeleteStackButton({ name }: { name: string }): ReactNode {
  if (!useViewer().may('admin', name)) return null;

  async function remove(): Promise<void> {
    await api.deleteStack(name);
    navigate('/stacks');
  }

  return (
    <ActionButton icon={Trash2} title={`Delete stack ${name}`} verb="Delete stack" isDangerous act={remove}>
      <p>
        Its deployments, runs, states and configurations are deleted for good, with its grants and with the tokens and
        webhooks that are for it alone. That is refused while it has resources.
      </p>
      <p>Sign-in rules and roles in clouds that name it stay. Remove those yourself.</p>
    </ActionButton>
  );
}
