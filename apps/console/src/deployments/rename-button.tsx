import { Pencil } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { api } from '../api/client.js';
import { deploymentPath, type DeploymentName } from '../paths.js';
import { ActionButton } from '../ui/action-button.js';

export function RenameButton({ name }: { name: DeploymentName }): ReactNode {
  const [next, setNext] = useState('');

  async function rename(): Promise<void> {
    const renamed = await api.renameDeployment(name, { name: next.trim() });
    navigate(deploymentPath({ stack: name.stack, deployment: renamed.name }));
  }

  return (
    <ActionButton icon={Pencil} title={`Rename ${name.deployment}`} verb="Rename" act={rename}>
      <p>Its states, runs, settings and grants go with it. Then rename its block in the stack's files.</p>
      <p>
        The name is part of the subject of its identity tokens, so trust policies must admit the new one before the next
        plan. Roles that name this deployment do not follow it.
      </p>
      <label className="field">
        New name
        <input required value={next} onChange={({ target }) => setNext(target.value)} />
      </label>
    </ActionButton>
  );
}
