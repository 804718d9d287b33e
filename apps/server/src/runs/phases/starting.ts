import { Injectable } from '@nestjs/common';
import { hasErrors, type EngineRelease } from '#contracts';
import { ENGINE_TITLES } from '#stacks';
import type { Prisma } from '../../database/generated/client.js';
import { Holds, isHeld } from '../../holds/holds.js';
import { chooseEngine } from '../engine-choice.js';
import type { OpenRun } from '../open-run.js';
import { OutsideValues } from '../outside-values.js';
import { stopIfRolloutFailed, waitForTurn } from '../rollout.js';
import { poolFor, RunJobs } from '../run-jobs.js';
import { finish, takeDeployment, waitForDeployment, waitForLockOrHold } from '../run-lifecycle.js';
import { Publishing } from './publishing.js';

/** From `queued` to `planning`. */
@Injectable()
export class Starting {
  constructor(
    private readonly jobs: RunJobs,
    private readonly outside: OutsideValues,
    private readonly holds: Holds,
    private readonly publishing: Publishing,
  ) {}

  async advance(run: OpenRun): Promise<void> {
    const { tx, row, source } = run;
    if (await waitForLockOrHold(run, this.holds)) return;
    if (waitForDeployment(run) || (await this.#waitForEarlierRun(run))) return;
    if (row.configurationId !== row.deployment.configurationId) {
      if (row.mode === 'drift')
        return finish(run, 'cancelled', 'Another configuration was applied while this check waited.');
      if (row.author === null) return this.publishing.replaceOutdated(run);
    }
    if ((await stopIfRolloutFailed(run)) || (await waitForTurn(run, 'plan'))) return;

    const wishes = { stack: row.stack, lastUsed: row.deployment.engine, version: source.configuration.engineVersion };
    const choice = chooseEngine(await this.#enginesAtHand(run), wishes);
    if (choice.kind === 'none') return run.explain(describeWait(run) + (await this.jobs.whyNoneMay(run)));
    const { pinned, diagnostics } = await this.outside.read(tx, row.stack, source.configuration.deployments);
    // An upload is stored if either engine can run it.
    const engineErrors = choice.kind === 'chosen' ? source.configuration.engines[choice.engine.name].errors : [];
    run.note('start', [...choice.diagnostics, ...engineErrors, ...diagnostics]);
    if (choice.kind === 'refused' || hasErrors([...engineErrors, ...diagnostics])) return finish(run, 'failed');

    // With nobody to wait for, the run keeps others from making its plan stale.
    if (row.autoApprove && row.operation !== 'plan') await takeDeployment(run);
    run.pin(pinned);
    run.change({
      engineName: choice.engine.name,
      engineVersion: choice.engine.version,
      baseRevision: row.deployment.revision,
    });
    run.moveTo('planning', null, 1);
    await this.#wakeLaterRuns(run);
  }

  async #enginesAtHand(run: OpenRun): Promise<EngineRelease[]> {
    const planners = await this.jobs.liveEngines(run, 'plan');
    if (run.row.operation === 'plan') return planners;
    const appliers = await this.jobs.liveEngines(run, 'apply');
    const shared = planners.filter(({ name, version }) =>
      appliers.some((each) => each.name === name && each.version === version),
    );
    // A pool for applies may be started only when there is something to apply.
    return appliers.length > 0 ? shared : planners;
  }

  /** Runs start in the order in which they were asked for, or an older configuration could be applied last. */
  async #waitForEarlierRun(run: OpenRun): Promise<boolean> {
    if (run.source.speculative) return false;
    const earlier = await run.tx.run.findFirst({
      where: { ...(await inLineWith(run)), id: { lt: run.row.id } },
      select: { id: true },
    });
    if (earlier) run.explain(`Waiting for run ${earlier.id}, which was started earlier.`);
    return earlier !== null;
  }

  async #wakeLaterRuns(run: OpenRun): Promise<void> {
    const { tx, row, runsToWake } = run;
    const where = { ...(await inLineWith(run)), id: { gt: row.id } };
    const next = await tx.run.findFirst({ where, select: { id: true }, orderBy: { id: 'asc' } });
    if (next) runsToWake.add(next.id);
  }
}

/** What a lock or a hold lets through passes the runs that it keeps back. Speculative plans may wait for ever. */
async function inLineWith({ tx, row: { deploymentId, deployment } }: OpenRun): Promise<Prisma.RunWhereInput> {
  const queued = { deploymentId, status: 'queued', configuration: { speculative: false } };
  if (deployment.lockedAt) return { ...queued, operation: 'plan' };
  return (await isHeld(tx, deploymentId)) ? { ...queued, OR: [{ operation: 'plan' }, { mode: 'push' }] } : queued;
}

function describeWait(run: OpenRun): string {
  const { stack, deployment } = run.row;
  const engine = stack.engine ?? deployment.engine;
  const kinds = run.row.operation === 'plan' ? (['plan'] as const) : (['plan', 'apply'] as const);
  const pools = [...new Set(kinds.map((kind) => poolFor(run, kind)))].map((pool) => `"${pool}"`);
  const where =
    pools.length > 1
      ? `workers in pools ${pools.join(' and ')} with one version of`
      : `a worker in pool ${pools.join()} with`;
  return `Waiting for ${where} ${engine ? ENGINE_TITLES[engine] : 'an engine'}.`;
}
