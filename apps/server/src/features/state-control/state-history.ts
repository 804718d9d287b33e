import { Injectable } from '@nestjs/common';
import { stringify } from 'lossless-json';
import {
  type OutputsQuery,
  type Page,
  ProblemError,
  type StateQuery,
  type StateVersion,
  type StateVersionQuery,
} from '#contracts';
import { typeOf, valueToJson } from '#hcl';
import { refuseIfLocked } from '#runs';
import { withSerial } from '#tfstate';
import {
  canonicalComponent,
  deploymentFacts,
  type DeploymentName,
  DeploymentStore,
  InstanceRecords,
  presentVersion,
  StateStore,
} from '../../domains/deployments/index.js';
import { RunCommands } from '../../domains/execution/index.js';
import { audit, type Caller, Database } from '../../platform/index.js';

/** The type goes too, since an object's type names its keys. */
const WITHHELD = { sensitive: true, type: null, value: null, withheld: true };

/** Reads a deployment's outputs and states, and brings an earlier state back. */
@Injectable()
export class StateHistory {
  constructor(
    private readonly db: Database,
    private readonly deployments: DeploymentStore,
    private readonly records: InstanceRecords,
    private readonly states: StateStore,
    private readonly runs: RunCommands,
  ) {}

  /** As JSON text, so that numbers stay exact. */
  async outputs(caller: Caller, { stack, deployment }: DeploymentName, query: OutputsQuery): Promise<string> {
    const all = this.deployments.outputsOf(await this.deployments.byName({ stack, deployment }));
    const outputs = all.filter(({ name }) => name === (query.name ?? name));
    const secrets = outputs.filter(({ sensitive }) => sensitive).map(({ name }) => name);
    const reveals = secrets.length > 0 && query.secrets === 'true' && caller.may('read-secrets', stack, deployment);
    if (reveals)
      await audit(this.db, { actor: caller.actor, action: 'outputs.read', stack, details: { deployment, secrets } });
    const entries = outputs.map(({ name, value, sensitive }) => [
      name,
      sensitive && !reveals ? WITHHELD : { sensitive, type: typeOf(value), value: valueToJson(value) },
    ]);
    return stringify(Object.fromEntries(entries)) ?? '{}';
  }

  async state({ actor }: Caller, name: DeploymentName, { component, version }: StateQuery): Promise<string> {
    const { id: deploymentId } = await this.deployments.byName(name);
    const address = canonicalComponent(component);
    const instance = await (version === undefined
      ? this.records.find(this.db, deploymentId, address)
      : this.records.findByVersion(this.db, deploymentId, version));
    const id = instance?.address === address && (version ?? instance.versionId);
    if (!id) {
      const what = version === undefined ? 'state' : `state version ${version}`;
      throw new ProblemError('not_found', `Deployment "${name.deployment}" has no ${what} for ${component}.`);
    }
    const details = { deployment: name.deployment, component: address, version: id };
    await audit(this.db, { actor, action: 'state.read', stack: name.stack, details });
    return this.states.read(this.db, id);
  }

  async versions(name: DeploymentName, query: StateVersionQuery): Promise<Page<StateVersion>> {
    const { id: deploymentId } = await this.deployments.byName(name);
    const address = query.component && canonicalComponent(query.component);
    return this.states.history(this.db, { deploymentId, address }, query);
  }

  /** Stores an earlier or a recoverable version again, as the newest. */
  async restore({ actor }: Caller, name: DeploymentName, id: string): Promise<StateVersion> {
    return this.runs.changeDeployment(await this.deployments.byName(name), async (tx, row) => {
      refuseIfLocked(deploymentFacts(row));
      if (row.activeRunId)
        throw new ProblemError(
          'state_rejected',
          `Run ${row.activeRunId} is using the state. Wait for it, or cancel it.`,
        );
      const instance = await this.records.findByVersion(tx, row.id, id);
      if (!instance) throw new ProblemError('not_found', `Deployment "${name.deployment}" has no state version ${id}.`);
      const movedBy = await this.states.movedSince(tx, instance, id);
      if (movedBy) throw restoreAcrossMove(instance.address, movedBy);

      const details = { deployment: name.deployment, component: instance.address, version: id };
      await audit(tx, { actor, action: 'state.restored', stack: name.stack, details });
      const serial = ((await this.states.head(tx, instance))?.serial ?? 0) + 1;
      const state = this.states.check(withSerial(await this.states.read(tx, id), serial));
      return presentVersion(await this.states.advance(tx, instance, state, { jobId: null }), instance.address);
    });
  }
}

function restoreAcrossMove(component: string, runId: string): ProblemError {
  return new ProblemError(
    'state_rejected',
    `Run ${runId} has moved resources into or out of ${component} since, so with this version they would be in two states, or in none. ` +
      'To undo the move, apply the reverse moved block. To take this version all the same, pull it, and push it with --force.',
  );
}
