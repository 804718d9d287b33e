import { Injectable, type OnModuleInit } from '@nestjs/common';
import { type DeletedStack, EVERY_STACK, parseReader, ProblemError } from '#contracts';
import { plural, shellWord, someOf } from '#printable';
import { refuseIfHeld, refuseIfLocked } from '#runs';
import { ApiTokens, JwtSignIn } from '../../domains/access/index.js';
import {
  deleteDeployments,
  deploymentFacts,
  type DeploymentName,
  DeploymentStore,
  Holds,
  InstanceRecords,
  newestConfiguration,
} from '../../domains/deployments/index.js';
import { RunRetention, RunViews } from '../../domains/execution/index.js';
import { PoliciesService } from '../../domains/policies/index.js';
import { lockConfigurations, StackDeletion, StacksService } from '../../domains/stacks/index.js';
import { VariableSetsService } from '../../domains/variable-sets/index.js';
import {
  audit,
  type Caller,
  Database,
  type DeploymentRow,
  type StackRow,
  type Transaction,
} from '../../platform/index.js';

/** Deletes deployments and stacks that have nothing left to manage, each in one transaction. The audit log stays. */
@Injectable()
export class Deletions implements OnModuleInit {
  constructor(
    private readonly db: Database,
    private readonly stacks: StacksService,
    private readonly stackDeletion: StackDeletion,
    private readonly deployments: DeploymentStore,
    private readonly records: InstanceRecords,
    private readonly holds: Holds,
    private readonly runs: RunViews,
    private readonly retention: RunRetention,
    private readonly tokens: ApiTokens,
    private readonly signIn: JwtSignIn,
    private readonly policies: PoliciesService,
    private readonly sets: VariableSetsService,
  ) {}

  onModuleInit(): void {
    this.stackDeletion.observe(async (tx, { name }, actor) => ({
      withdrawn: [
        ...(await this.tokens.withdrawStack(tx, name, actor)),
        ...(await this.sets.withdrawStack(tx, name, actor)),
      ],
      remaining: [
        // A policy only restricts, and an admin of one stack may not change it.
        ...(await this.policies.naming(tx, name)).map((policy) => `its place in policy "${policy}"`),
        ...this.signIn
          .issuersNaming(name)
          .map((issuer) => `the rules of issuer "${issuer}" in the server's sign-in file`),
        `any role that trusts identity tokens with "stack:${name}" in their subject`,
      ],
    }));
  }

  async deleteDeployment({ actor }: Caller, name: DeploymentName): Promise<void> {
    const row = await this.deployments.byName(name);
    await this.db.$transaction(async (tx) => {
      await lockConfigurations(tx, row.stackId);
      await this.#delete(tx, name.stack, [row], actor);
    });
  }

  async deleteStack({ actor }: Caller, name: string): Promise<DeletedStack> {
    const { id } = await this.stacks.byName(name);
    return this.db.$transaction(async (tx) => {
      await lockConfigurations(tx, id);
      await this.#delete(tx, name, await this.deployments.ofStack(tx, id), actor);
      const stack = await this.stacks.lockRow(tx, id);
      await this.#refuseIfRead(tx, stack);
      return this.stackDeletion.delete(tx, stack, actor);
    });
  }

  async #delete(tx: Transaction, stack: string, rows: DeploymentRow[], actor: string): Promise<void> {
    for (const { id, name } of rows) {
      await this.#refuseIfOpen(tx, id, name);
      await this.#refuseIfInUse(tx, stack, await this.deployments.lockRow(tx, id));
      await audit(tx, { actor, action: 'deployment.deleted', stack, details: { deployment: name, id } });
    }
    const ids = rows.map(({ id }) => id);
    await this.retention.deleteAll(tx, ids);
    await deleteDeployments(tx, ids);
  }

  /** Before the deployment's row is locked, since a pass over an open run may hold that and wait for a configuration. */
  async #refuseIfOpen(tx: Transaction, id: string, name: string): Promise<void> {
    const [open] = await this.runs.unfinishedOf(tx, id);
    if (open)
      throw inUse(`Run ${open} of deployment "${name}" has not ended. Wait for it, or: stackd run cancel ${open}`);
  }

  async #refuseIfInUse(tx: Transaction, stack: string, row: DeploymentRow): Promise<void> {
    refuseIfHeld(row.name, await this.holds.of(tx, row.id));
    refuseIfLocked(deploymentFacts(row));
    const components = (await this.records.summaries(tx, [row.id]))(row.id).filter(({ resources }) => resources > 0);
    if (components.length === 0) return;
    const count = plural(
      components.reduce((sum, { resources }) => sum + resources, 0),
      'resource',
    );
    const newest = newestConfiguration(row);
    const command = `stackd destroy --stack ${shellWord(stack)} --deployment ${shellWord(row.name)}${newest ? ` --configuration ${newest}` : ''}`;
    throw inUse(
      `Deployment "${row.name}" still has ${count}, in ${someOf(components.map(({ address }) => address))}. ` +
        `Forget them with removed blocks, or destroy them: ${command}`,
    );
  }

  async #refuseIfRead(tx: Transaction, { name, readers }: StackRow): Promise<void> {
    for (const stack of await this.deployments.stacksReading(tx, name)) {
      const grant = readers.find((reader) => [stack, EVERY_STACK].includes(parseReader(reader).stack));
      if (!grant) continue;
      throw inUse(
        `Stack "${stack}" reads the published outputs of "${name}". Apply it without that upstream_input, ` +
          `or cut it off: stackd stack revoke ${shellWord(name)} ${shellWord(grant)}`,
      );
    }
  }
}

function inUse(detail: string): ProblemError {
  return new ProblemError('still_in_use', detail);
}
