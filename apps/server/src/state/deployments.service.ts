import { Injectable } from '@nestjs/common';
import { stringify } from 'lossless-json';
import { ProblemError } from '#contracts';
import type { OutputsQuery, Page, StateQuery, StateVersion, StateVersionQuery } from '#contracts';
import { typeOf, valueToJson } from '#hcl';
import type { Caller } from '../access/caller.js';
import { audit } from '../audit/audit.js';
import { Database } from '../database/database.js';
import { pageArguments, toPage } from '../http/paging.js';
import { unfinishedRuns } from '../runs/run-lifecycle.js';
import { Scheduler } from '../runs/scheduler.js';
import { canonicalComponent } from './component-address.js';
import { lockDeployment } from './deployment-lock.js';
import { DeploymentViews, type DeploymentName } from './deployment-views.js';
import { InstanceRecords } from './instance-records.js';
import { refuseIfLocked } from './lock-status.js';
import { withSerial } from './pushed-state.js';
import { StateStore, type VersionHead } from './state-store.js';

/** The type goes too, since an object's type names its keys. */
const WITHHELD = { sensitive: true, type: null, value: null, withheld: true };

@Injectable()
export class DeploymentsService {
  constructor(
    private readonly db: Database,
    private readonly deployments: DeploymentViews,
    private readonly records: InstanceRecords,
    private readonly states: StateStore,
    private readonly scheduler: Scheduler,
  ) {}

  /** As JSON text, so that numbers stay exact. */
  async outputs(caller: Caller, { stack, deployment }: DeploymentName, query: OutputsQuery): Promise<string> {
    const all = this.records.stackOutputs(await this.deployments.find({ stack, deployment }));
    const outputs = all.filter(({ name }) => name === (query.name ?? name));
    const secrets = outputs.filter(({ sensitive }) => sensitive).map(({ name }) => name);
    const reveals = secrets.length > 0 && query.secrets === 'true' && caller.may('read-secrets', stack);
    if (reveals)
      await audit(this.db, { actor: caller.actor, action: 'outputs.read', stack, details: { deployment, secrets } });
    const entries = outputs.map(({ name, value, sensitive }) => [
      name,
      sensitive && !reveals ? WITHHELD : { sensitive, type: typeOf(value), value: valueToJson(value) },
    ]);
    return stringify(Object.fromEntries(entries)) ?? '{}';
  }

  async state({ actor }: Caller, name: DeploymentName, { component, version }: StateQuery): Promise<string> {
    const where = { deploymentId: (await this.deployments.find(name)).id, address: canonicalComponent(component) };
    const versions = { where: { id: version ?? '' }, select: { id: true } };
    const instance = await this.db.componentInstance.findFirst({ where, include: { versions } });
    const id = version === undefined ? instance?.versionId : instance?.versions[0]?.id;
    if (id) {
      const details = { deployment: name.deployment, component: where.address, version: id };
      await audit(this.db, { actor, action: 'state.read', stack: name.stack, details });
      return this.states.read(this.db, id);
    }
    const what = version === undefined ? 'state' : `state version ${version}`;
    throw new ProblemError('not_found', `Deployment "${name.deployment}" has no ${what} for ${component}.`);
  }

  async versions(name: DeploymentName, query: StateVersionQuery): Promise<Page<StateVersion>> {
    const page = pageArguments(query, 'desc');
    const instance = {
      deploymentId: (await this.deployments.find(name)).id,
      address: query.component && canonicalComponent(query.component),
    };
    const rows = await this.db.stateVersion.findMany({
      ...page,
      where: { ...page.where, instance },
      omit: { content: true },
      include: { instance: { select: { address: true } } },
    });
    return toPage(rows, query, (row) => present(row, row.instance.address));
  }

  /** Stores an earlier or a recoverable version again, as the newest. */
  async restore({ actor }: Caller, name: DeploymentName, id: string): Promise<StateVersion> {
    const { id: deploymentId } = await this.deployments.find(name);
    const restored = await this.db.$transaction(async (tx) => {
      await lockDeployment(tx, deploymentId);
      const deployment = await tx.deployment.findUniqueOrThrow({ where: { id: deploymentId } });
      refuseIfLocked(deployment);
      const { activeRunId } = deployment;
      if (activeRunId)
        throw new ProblemError('state_rejected', `Run ${activeRunId} is using the state. Wait for it, or cancel it.`);
      const instance = await tx.componentInstance.findFirst({ where: { deploymentId, versions: { some: { id } } } });
      if (!instance) throw new ProblemError('not_found', `Deployment "${name.deployment}" has no state version ${id}.`);

      const details = { deployment: name.deployment, component: instance.address, version: id };
      await audit(tx, { actor, action: 'state.restored', stack: name.stack, details });

      const serial = ((await this.states.head(tx, instance))?.serial ?? 0) + 1;
      const text = withSerial(await this.states.read(tx, id), serial);
      return present(
        await this.states.advance(tx, instance, this.states.check(text), { jobId: null }),
        instance.address,
      );
    });
    // Those that wait for approval then say that they are stale.
    for (const runId of await unfinishedRuns(this.db, deploymentId)) this.scheduler.wake(runId);
    return restored;
  }
}

function present(
  { id, serial, resources, scrubbed, recoverable, jobId, createdAt }: VersionHead,
  component: string,
): StateVersion {
  return { id, component, serial, resources, scrubbed, recoverable, jobId, createdAt: createdAt.toISOString() };
}
