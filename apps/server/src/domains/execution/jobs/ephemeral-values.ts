import { Injectable } from '@nestjs/common';
import { UnsecuredJWT } from 'jose';
import { stringify } from 'lossless-json';
import { type EphemeralSource, writtenInput } from '#compiler';
import { Ephemeral, ProblemError } from '#contracts';
import { constantValue, valueToJson } from '#hcl';
import { jobKey } from '#planner';
import type { Configuration, DeploymentBlock } from '#stacks';
import { audit, type AuditEntry, Database, Settings, type StackRow, SYSTEM } from '../../../platform/index.js';
import { blockOf, DeploymentStore } from '../../deployments/index.js';
import { type Claims, TokenIssuer } from '../../identity/index.js';
import { ConfigurationStore } from '../../stacks/index.js';
import { Variables } from '../../variable-sets/index.js';
import { type HeldJob, leaseLost, stillHeld, timeLimitOf } from '../store/held-job.js';
import { JobStore } from '../store/job-store.js';

interface Delivery {
  readonly job: HeldJob;
  readonly stack: StackRow;
  readonly deployment: string;
  readonly configuration: Configuration;
  readonly block: DeploymentBlock | undefined;
  readonly identities: { name: string; claims: Claims }[];
}

const STAND_IN = new UnsecuredJWT({ sub: 'stand-in' }).encode();

/** Mints and gathers what a job's engine is given through its pipe. Only the tokens' claims are kept. */
@Injectable()
export class EphemeralValues {
  constructor(
    private readonly db: Database,
    private readonly settings: Settings,
    private readonly jobs: JobStore,
    private readonly configurations: ConfigurationStore,
    private readonly issuer: TokenIssuer,
    private readonly variables: Variables,
    private readonly deployments: DeploymentStore,
  ) {}

  /** As a .tfvars.json. */
  async deliver(job: HeldJob): Promise<Ephemeral<string>> {
    const { compiled } = await this.jobs.spec(this.db, job.id);
    const source = await this.configurations.load(job.configurationId);
    const row = await this.deployments.byId(this.db, job.deploymentId);
    const [{ stack, name }, { configuration }] = [row, source];
    const delivery: Delivery = {
      job,
      stack,
      deployment: name,
      configuration,
      block: blockOf(row, source),
      identities: [],
    };

    const values: Record<string, unknown> = {};
    for (const { variable, source } of compiled.ephemeral) values[variable] = await this.#valueOf(source, delivery);

    await this.#record(delivery);
    return new Ephemeral(stringify(values) ?? '{}');
  }

  /** Also the last look at the lease: nothing is handed out unless this finds the job still held. */
  #record({ job, stack, identities }: Delivery): Promise<void> {
    const minted = identities.map(({ claims: { jti, sub, aud } }): AuditEntry => ({
      actor: SYSTEM,
      action: 'identity.minted',
      stack: stack.name,
      details: { jti, subject: sub, audience: aud, job: job.id, run: job.runId, worker: job.workerId },
    }));
    return this.db.direct.transaction(async (tx) => {
      const recorded = await tx.$executeRaw`
        UPDATE "Job" SET identities = identities || ${JSON.stringify(identities)}::jsonb WHERE ${stillHeld(job)}`;
      if (recorded === 0) throw leaseLost(job);
      await audit(tx, ...minted);
    });
  }

  async #valueOf(source: EphemeralSource, delivery: Delivery): Promise<unknown> {
    switch (source.kind) {
      case 'stand-in':
        return STAND_IN;
      case 'applying':
        return delivery.job.kind === 'apply';
      case 'token':
        return (await this.#mint(source, delivery)).reveal();
      case 'store':
        return this.#storeValue(source.store, source.key, delivery);
      case 'input':
        return constantInput(source.name, delivery);
    }
  }

  async #mint(
    { name, audience }: { name: string; audience: readonly string[] },
    { job, stack, deployment, identities }: Delivery,
  ): Promise<Ephemeral<string>> {
    const { kind, component, runId, startedAt } = job;
    if ((kind !== 'plan' && kind !== 'apply') || !component || !startedAt)
      throw new Error(`Job ${job.id} is owed no token`);
    const planId =
      kind === 'plan' ? job.id : (await this.jobs.byKey(this.db.direct, job, jobKey('plan', component))).id;
    const expiresAt = new Date(startedAt.getTime() + timeLimitOf(job, this.settings) * 1000);
    const { token, claims } = await this.issuer.mint({
      audience: [...audience],
      operation: kind,
      stack,
      deployment,
      component,
      runId,
      planId,
      expiresAt,
    });
    identities.push({ name, claims });
    return token;
  }

  async #storeValue(store: string, key: string, { configuration, stack, deployment, job }: Delivery): Promise<unknown> {
    const block = configuration.deployments.stores.get(store);
    const reader = { stack: stack.name, deployment, forApply: job.kind === 'apply' };
    const values = block && (await this.variables.read(this.db, block, reader));
    if (typeof values === 'string') {
      throw new ProblemError('forbidden', `The grant of store.varset.${store} was revoked after this run started.`);
    }
    const value = values?.get(key);
    if (!value) throw new ProblemError('not_found', `store.varset.${store}.${key} was deleted after this run started.`);
    return valueToJson(value.reveal());
  }
}

function constantInput(name: string, { configuration, block: deployment }: Delivery): unknown {
  const expression = deployment && writtenInput({ configuration, deployment }, name);
  const value = expression && constantValue(expression);
  if (!value) throw new Error(`Input "${name}" is no longer a constant`);
  return valueToJson(value);
}
