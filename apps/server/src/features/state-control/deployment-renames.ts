import { Injectable } from '@nestjs/common';
import { type Grant, ProblemError, type RenamedDeployment, type RenameDeployment } from '#contracts';
import { shellWord } from '#printable';
import { refuseIfLocked } from '#runs';
import { ApiTokens, JwtSignIn } from '../../domains/access/index.js';
import { deploymentFacts, type DeploymentName, DeploymentStore } from '../../domains/deployments/index.js';
import { RunViews } from '../../domains/execution/index.js';
import { lockConfigurations, StackLinks } from '../../domains/stacks/index.js';
import { VariableSetsService } from '../../domains/variable-sets/index.js';
import { audit, type Caller, Database, type DeploymentRow, type Transaction } from '../../platform/index.js';

/** States, runs and settings are keyed and sealed by ids, so they follow. What goes by name is rewritten or reported. */
@Injectable()
export class DeploymentRenames {
  constructor(
    private readonly db: Database,
    private readonly deployments: DeploymentStore,
    private readonly runs: RunViews,
    private readonly links: StackLinks,
    private readonly sets: VariableSetsService,
    private readonly tokens: ApiTokens,
    private readonly signIn: JwtSignIn,
  ) {}

  async rename(caller: Caller, old: DeploymentName, { name, force }: RenameDeployment): Promise<RenamedDeployment> {
    const { stack, deployment: from } = old;
    // A name decides who has a role on a deployment, and which subject its tokens have.
    if (!caller.may('admin', stack)) throw caller.refusal('admin', `the whole of stack "${stack}"`, 'Renaming');
    if (force && !caller.may('admin')) throw caller.refusal('admin', 'all stacks', 'Forcing a rename');
    const { id, stackId } = await this.deployments.byName(old);

    return this.db.$transaction(async (tx) => {
      await lockConfigurations(tx, stackId);
      // Before the row is locked, since a pass over an open run may hold that and wait for a configuration.
      await this.#refuseIfOpen(tx, id, from);
      const row = await this.deployments.lockRow(tx, id);
      if (row.name !== from) throw new ProblemError('not_found', `Deployment "${from}" was renamed just now.`);
      refuseIfLocked(deploymentFacts(row));
      await this.#refuseIfTaken(tx, stack, row, name);

      const holders = [...(await this.tokens.holders(tx)), ...this.signIn.holders()];
      const naming = (one: string, other: string): string[] => [
        ...new Set(holders.filter(({ grant }) => tellsApart(grant, stack, one, other)).map(({ title }) => title)),
      ];
      const [gaining, losing] = [naming(name, from), naming(from, name)];
      if (gaining.length > 0 && !force) throw rolesWouldWiden(from, name, gaining);

      await this.deployments.rename(tx, row, name);
      await this.links.renameDeployment(tx, old, name);
      await this.sets.renameReader(tx, `${stack}/${from}`, `${stack}/${name}`);
      const details = { deployment: name, from, gaining, losing };
      await audit(tx, { actor: caller.actor, action: 'deployment.renamed', stack, details });
      return { name, from, losing };
    });
  }

  /** Its plan and its apply would have different subjects. */
  async #refuseIfOpen(tx: Transaction, id: string, name: string): Promise<void> {
    const [open] = await this.runs.unfinishedOf(tx, id);
    if (!open) return;
    throw new ProblemError(
      'still_in_use',
      `Run ${open} of deployment "${name}" has not ended. Wait for it, or: stackd run cancel ${open}`,
    );
  }

  async #refuseIfTaken(tx: Transaction, stack: string, row: DeploymentRow, name: string): Promise<void> {
    const [other] = await this.deployments.ofStack(tx, row.stackId, [name]);
    if (!other) return;
    const wayOut = ` If that was only planned, delete it first: stackd deployment delete --stack ${shellWord(stack)} --deployment ${shellWord(name)}`;
    throw new ProblemError(
      'already_exists',
      `Stack "${stack}" has a deployment named "${name}".${other.id === row.id ? '' : wayOut}`,
    );
  }
}

/** Whether the grant holds for the first of these deployments, and not for the second. */
function tellsApart({ stacks, deployments }: Grant, stack: string, one: string, other: string): boolean {
  return (
    (stacks?.includes(stack) ?? true) &&
    deployments !== null &&
    deployments.includes(one) &&
    !deployments.includes(other)
  );
}

function rolesWouldWiden(from: string, name: string, gaining: readonly string[]): ProblemError {
  return new ProblemError(
    'forbidden',
    `As "${name}", deployment "${from}" would come under roles that do not cover it now: ${gaining.join(', ')}. ` +
      'Choose another name, or have an admin of all stacks rename it with --force.',
  );
}
