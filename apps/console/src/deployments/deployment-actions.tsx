import { Lock, LockOpen, Radar, Trash2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import type { Deployment, DeploymentLock } from '#contracts';
import { api } from '../api/client.js';
import { runPath, stackPath, type DeploymentName } from '../paths.js';
import { useViewer } from '../session/permissions.js';
import { ActionButton } from '../ui/action-button.js';
import { Confirmation } from '../ui/confirmation.js';
import { RenameButton } from './rename-button.js';
import { Time } from '../ui/time.js';
import { RollbackButton } from './rollback-button.js';

export function DeploymentActions({ name, deployment }: { name: DeploymentName; deployment: Deployment }): ReactNode {
  const { may } = useViewer();
  const [asking, setAsking] = useState<'drift' | 'lock' | { unlock: DeploymentLock }>();
  const onClose = (): void => setAsking(undefined);
  const { lock, hold, components, configurationId } = deployment;

  async function checkDrift(): Promise<void> {
    const [run] = (await api.checkDrift(name.stack, { deployments: [name.deployment] })).runs;
    if (run) navigate(runPath(run.id));
  }

  async function remove(): Promise<void> {
    await api.deleteDeployment(name);
    navigate(stackPath(name.stack));
  }

  return (
    <>
      {may('approve', name.stack, name.deployment) && components.length > 0 && !lock && !hold && (
        <RollbackButton name={name} />
      )}
      {may('plan', name.stack, name.deployment) && configurationId && (
        <button className="button" onClick={() => setAsking('drift')}>
          <Radar aria-hidden /> Check for drift
        </button>
      )}
      {may('approve', name.stack, name.deployment) && (
        <button className="button" onClick={() => setAsking(lock ? { unlock: lock } : 'lock')}>
          {lock ? <LockOpen aria-hidden /> : <Lock aria-hidden />} {lock ? 'Unlock' : 'Lock'}
        </button>
      )}
      {may('admin', name.stack) && <RenameButton name={name} />}
      {may('admin', name.stack, name.deployment) && components.every(({ resources }) => resources === 0) && (
        <ActionButton icon={Trash2} title={`Delete ${name.deployment}`} verb="Delete" isDangerous act={remove}>
          <p>Its runs, logs and every version of its states are deleted for good. The audit log stays.</p>
        </ActionButton>
      )}
      {asking === 'drift' && (
        <Confirmation title={`Check ${name.deployment} for drift`} verb="Check" act={checkDrift} onClose={onClose}>
          <p>Compares what exists with what was last applied. It uses the plan identity, and changes nothing.</p>
        </Confirmation>
      )}
      {asking === 'lock' && (
        <Confirmation
          title={`Lock ${name.deployment}`}
          verb="Lock"
          asksFor="reason"
          act={(reason) => api.lock(name, { reason })}
          onClose={onClose}
        >
          <p>Plans still run, but none is applied until the deployment is unlocked.</p>
        </Confirmation>
      )}
      {typeof asking === 'object' && <UnlockDialog name={name} lock={asking.unlock} onClose={onClose} />}
    </>
  );
}

/** It keeps the lock that it was opened on, so that nobody lifts a later one unseen. */
function UnlockDialog({
  name,
  lock,
  onClose,
}: {
  name: DeploymentName;
  lock: DeploymentLock;
  onClose: () => void;
}): ReactNode {
  const { lockedBy, lockedAt, reason } = lock;
  return (
    <Confirmation
      title={`Unlock ${name.deployment}`}
      verb="Unlock"
      act={() => api.unlock(name, { lockedAt })}
      onClose={onClose}
    >
      <p>
        {lockedBy} locked it <Time at={lockedAt} />:
      </p>
      <p className="lines strong">{reason}</p>
      <p>Approved runs that wait for the lock will go ahead.</p>
    </Confirmation>
  );
}
