import { Injectable } from '@nestjs/common';
import type { z } from 'zod';
import { ProblemError, type StartRuns, type StartedRuns } from '#contracts';
import type { Caller } from '../access/caller.js';
import { Database } from '../database/database.js';
import type { Stack } from '../database/generated/client.js';
import { Holds } from '../holds/holds.js';
import { ConfigurationStore, type StoredConfiguration } from '../stacks/configuration-store.js';
import { StacksService } from '../stacks/stacks.service.js';
import { refuseIfLocked } from '../state/lock-status.js';
import { newestConfiguration } from '../state/newest-configuration.js';
import { createRuns, type RunTarget } from './create-runs.js';
import { Replacements } from './replacements.js';
import { RunViews } from './run-views.js';
import { Scheduler } from './scheduler.js';

export type RunRequest = z.output<typeof StartRuns>;

@Injectable()
export class RunStarter {
  constructor(
    private readonly db: Database,
    private readonly stacks: StacksService,
    private readonly configurations: ConfigurationStore,
    private readonly scheduler: Scheduler,
    private readonly views: RunViews,
    private readonly replacements: Replacements,
    private readonly holds: Holds,
  ) {}

  async start(caller: Caller, stackName: string, request: RunRequest, digest?: string): Promise<StartedRuns> {
    const stack = await this.stacks.byName(stackName);
    checkCombination(request);
    checkRequest(caller, stack, request);
    const { operation, refreshOnly, replace, autoApprove } = request;
    const source = await this.configurationFor(stack, request.configurationId, operation);

    // A deployment whose block was deleted can only be destroyed.
    const candidates = refreshOnly || replace.length > 0 ? declaredIn(source) : await this.targetsOf(source);
    const chosen = chooseTargets(candidates, request.deployments);
    if (operation !== 'plan') await this.#refuseIfStopped(stack, chosen);
    const targets: RunTarget[] = [];
    for (const target of chosen)
      targets.push({ ...target, replace: replace.length > 0 ? await this.replacements.resolve(target, replace) : [] });

    const order = {
      operation,
      mode: refreshOnly ? 'refresh-only' : 'normal',
      autoApprove,
      author: caller.actor,
      request: digest,
    } as const;
    const ids = await this.db.$transaction((tx) => createRuns(tx, targets, order));
    for (const id of ids) this.scheduler.wake(id);
    return { runs: await this.views.summaries(ids) };
  }

  /** The deployments that the configuration declares, and those that it has deleted. */
  async targetsOf(source: StoredConfiguration): Promise<RunTarget[]> {
    return [...declaredIn(source), ...(await this.#deletedFrom(source))];
  }

  async configurationFor(stack: Stack, id: string, operation: RunRequest['operation']): Promise<StoredConfiguration> {
    const source = await this.configurations.load(id);
    if (source.stackId !== stack.id)
      throw new ProblemError('not_found', `Stack "${stack.name}" has no configuration ${id}.`);
    if (operation !== 'plan') refuseIfSpeculative(source);
    return source;
  }

  /** Whoever asks is told at once. A run that nobody asked for waits for the lock or the hold instead. */
  async #refuseIfStopped({ id: stackId }: Stack, targets: readonly RunTarget[]): Promise<void> {
    const name = { in: targets.map((target) => target.name) };
    const where = { stackId, name, OR: [{ lockedAt: { not: null } }, { holds: { some: {} } }] };
    const stopped = await this.db.deployment.findFirst({ where });
    if (!stopped) return;
    refuseIfLocked(stopped);
    await this.holds.refuseIfHeld(this.db, stopped);
  }

  async #deletedFrom({ stackId, configuration }: StoredConfiguration): Promise<RunTarget[]> {
    const name = { notIn: [...configuration.deployments.deployments.keys()] };
    const rows = await this.db.deployment.findMany({
      where: { stackId, name, instances: { some: { present: true } } },
      orderBy: { id: 'asc' },
    });
    const targets: RunTarget[] = [];
    for (const row of rows) {
      const id = newestConfiguration(row);
      if (id) targets.push({ name: row.name, source: await this.configurations.load(id), deleted: true });
    }
    return targets;
  }
}

function checkCombination({ operation, refreshOnly, replace }: RunRequest): void {
  const asked = [
    operation === 'destroy' && 'destroy',
    refreshOnly && 'only refresh',
    replace.length > 0 && 'replace',
  ].filter(Boolean);
  if (asked.length > 1) throw new ProblemError('invalid_request', `One run cannot both ${asked[0]} and ${asked[1]}.`);
}

function checkRequest(caller: Caller, { name, separateApprover }: Stack, { operation, autoApprove }: RunRequest): void {
  if (operation === 'plan') return;
  // Even with no `autoApprove`: a rule may approve the run, and one without changes needs no approval at all.
  if (!caller.may('approve', name)) throw caller.refusal('approve', `stack "${name}"`, `To ${operation}`);
  if (autoApprove && separateApprover) {
    throw new ProblemError(
      'forbidden',
      `Stack "${name}" requires an approver other than the author. Leave out --auto-approve.`,
    );
  }
}

/** Every other run takes a configuration that was applied before, so this is the only way in. */
function refuseIfSpeculative({ id, author, speculative }: StoredConfiguration): void {
  if (!speculative) return;
  throw new ProblemError(
    'speculative_configuration',
    `Configuration ${id} can only be planned, since ${author} uploaded it without the approve role. To apply these files, upload them yourself.`,
  );
}

export function declaredIn(source: StoredConfiguration): RunTarget[] {
  return [...source.configuration.deployments.deployments.keys()].map((name) => ({ name, source }));
}

export function chooseTargets(all: RunTarget[], names: readonly string[] | undefined): RunTarget[] {
  if (all.length === 0) {
    throw new ProblemError(
      'unknown_deployment',
      'The configuration has no deployment. Declare one in a .tfdeploy.hcl file.',
    );
  }
  const unknown = names?.find((name) => !all.some((target) => target.name === name));
  if (unknown !== undefined) {
    const known = all.map(({ name }) => `"${name}"`).join(', ');
    throw new ProblemError(
      'unknown_deployment',
      `There is no deployment named "${unknown}". The configuration has ${known}.`,
    );
  }
  return all.filter(({ name }) => names?.includes(name) ?? true);
}
