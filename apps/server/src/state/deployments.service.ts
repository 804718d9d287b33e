import { Injectable } from '@nestjs/common';
import { parse, stringify } from 'lossless-json';
import { EngineName, ProblemError } from '#contracts';
import type { Deployment, Page, PageQuery, StateQuery, StateVersion, StateVersionQuery } from '#contracts';
import { typeOf, valueToJson } from '#hcl';
import { formatAddress, parseAddress } from '#stacks';
import type { Caller } from '../access/caller.js';
import { audit } from '../audit/audit.js';
import { Database } from '../database/database.js';
import type { Deployment as DeploymentRow } from '../database/generated/client.js';
import { pageArguments, toPage } from '../http/paging.js';
import { RunViews } from '../runs/run-views.js';
import { StacksService } from '../stacks/stacks.service.js';
import { lockDeployment } from './deployment-lock.js';
import { InstanceRecords } from './instance-records.js';
import { StateStore, type VersionHead } from './state-store.js';

export interface DeploymentName {
  stack: string;
  deployment: string;
}

/** The type goes too, since an object's type names its keys. */
const WITHHELD = { sensitive: true, type: null, value: null, withheld: true };

@Injectable()
export class DeploymentsService {
  constructor(
    private readonly db: Database,
    private readonly stacks: StacksService,
    private readonly records: InstanceRecords,
    private readonly states: StateStore,
    private readonly runs: RunViews,
  ) {}

  async list(stack: string, query: PageQuery): Promise<Page<Deployment>> {
    const page = pageArguments(query);
    const instances = {
      where: { present: true },
      select: { address: true, resources: true, versionId: true },
      orderBy: { address: 'asc' },
    } as const;
    const where = { ...page.where, stackId: (await this.stacks.byName(stack)).id };
    const rows = await this.db.deployment.findMany({ ...page, where, include: { instances } });
    const heads = rows.flatMap((row) => row.instances.flatMap(({ versionId }) => versionId ?? []));
    const versions = await this.db.stateVersion.findMany({
      where: { id: { in: heads } },
      select: { id: true, serial: true },
    });
    const serials = new Map<string | null, number>(versions.map(({ id, serial }) => [id, serial]));
    const latestRuns = await this.runs.latestOf(rows.map(({ id }) => id));
    return toPage(rows, query, (row) => ({
      id: row.id,
      name: row.name,
      engine: EngineName.nullable().parse(row.engine),
      components: row.instances.map(({ address, resources, versionId }) => ({
        address,
        resources,
        serial: serials.get(versionId) ?? 0,
      })),
      latestRun: latestRuns.find(({ deployment }) => deployment === row.name) ?? null,
      createdAt: row.createdAt.toISOString(),
    }));
  }

  /** As JSON text, so that numbers stay exact. */
  async outputs(caller: Caller, { stack, deployment }: DeploymentName): Promise<string> {
    const outputs = this.records.stackOutputs(await this.#find({ stack, deployment }));
    const secrets = outputs.filter(({ sensitive }) => sensitive).map(({ name }) => name);
    const reveals = secrets.length > 0 && caller.may('read-secrets', stack);
    if (reveals)
      await audit(this.db, { actor: caller.actor, action: 'outputs.read', stack, details: { deployment, secrets } });
    const entries = outputs.map(({ name, value, sensitive }) => [
      name,
      sensitive && !reveals ? WITHHELD : { sensitive, type: typeOf(value), value: valueToJson(value) },
    ]);
    return stringify(Object.fromEntries(entries)) ?? '{}';
  }

  async state({ actor }: Caller, name: DeploymentName, { component, version }: StateQuery): Promise<string> {
    const where = { deploymentId: (await this.#find(name)).id, address: canonical(component) };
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
      deploymentId: (await this.#find(name)).id,
      address: query.component && canonical(query.component),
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
    const { id: deploymentId } = await this.#find(name);
    return this.db.$transaction(async (tx) => {
      await lockDeployment(tx, deploymentId);
      const { activeRunId } = await tx.deployment.findUniqueOrThrow({ where: { id: deploymentId } });
      if (activeRunId)
        throw new ProblemError('state_rejected', `Run ${activeRunId} is using the state. Wait for it, or cancel it.`);
      const instance = await tx.componentInstance.findFirst({ where: { deploymentId, versions: { some: { id } } } });
      if (!instance) throw new ProblemError('not_found', `Deployment "${name.deployment}" has no state version ${id}.`);

      const details = { deployment: name.deployment, component: instance.address, version: id };
      await audit(tx, { actor, action: 'state.restored', stack: name.stack, details });

      const serial = ((await this.states.head(tx, instance))?.serial ?? 0) + 1;
      const text = stringify({ ...(parse(await this.states.read(tx, id)) as object), serial }, undefined, 2) ?? '';
      return present(
        await this.states.advance(tx, instance, this.states.check(text), { jobId: null }),
        instance.address,
      );
    });
  }

  async #find({ stack, deployment }: DeploymentName): Promise<DeploymentRow> {
    const { id: stackId } = await this.stacks.byName(stack);
    const row = await this.db.deployment.findUnique({ where: { stackId_name: { stackId, name: deployment } } });
    if (!row) throw new ProblemError('not_found', `Stack "${stack}" has no deployment named "${deployment}".`);
    return row;
  }
}

function canonical(component: string): string {
  const address = parseAddress(component);
  if (address) return formatAddress(address);
  throw new ProblemError(
    'invalid_request',
    `${component} is not an address, such as component.app or stack.region["eu"].component.app.`,
  );
}

function present(
  { id, serial, resources, scrubbed, recoverable, jobId, createdAt }: VersionHead,
  component: string,
): StateVersion {
  return { id, component, serial, resources, scrubbed, recoverable, jobId, createdAt: createdAt.toISOString() };
}
