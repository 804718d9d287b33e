import { Injectable } from '@nestjs/common';
import { type EngineRelease, hasErrors, type JobKind } from '#contracts';
import { obstacleToPlanning } from '#runs';
import { ENGINE_TITLES } from '#stacks';
import type { OpenRun } from '../machine/open-run.js';
import { Admission } from './admission.js';
import { ChangeTracker } from './change-tracker.js';
import { chooseEngine } from './engine-choice.js';
import { OutsideValues } from './outside-values.js';
import { Publishing } from './publishing.js';
import { poolFor, RunJobs } from './run-jobs.js';

/** From `queued` to `planning`. */
@Injectable()
export class Starting {
  constructor(
    private readonly admission: Admission,
    private readonly changes: ChangeTracker,
    private readonly jobs: RunJobs,
    private readonly outside: OutsideValues,
    private readonly publishing: Publishing,
  ) {}

  async advance(run: OpenRun): Promise<void> {
    const { tx, row, source } = run;
    const obstacle = obstacleToPlanning(run.facts, await this.admission.factsFor(run));
    if (obstacle) return obstacle === 'outdated' ? this.publishing.replaceOutdated(run) : run.send(obstacle);

    const preferences = {
      stack: row.stack,
      lastUsed: row.deployment.engine,
      version: source.configuration.engineVersion,
    };
    const choice = chooseEngine(await this.#availableEngines(run), preferences);
    if (choice.kind === 'none')
      return run.send({ type: 'wait', reason: describeWait(run) + (await this.jobs.sandboxAdvice(run)) });
    const { pinned, diagnostics } = await this.outside.read(tx, row, source.configuration.deployments, run.block);
    // An upload is stored if either engine can run it.
    const engineErrors = choice.kind === 'chosen' ? source.configuration.engines[choice.engine.name].errors : [];
    run.note('start', [...choice.diagnostics, ...engineErrors, ...diagnostics]);
    if (choice.kind === 'refused' || hasErrors([...engineErrors, ...diagnostics])) return run.send({ type: 'fail' });

    run.pin(pinned, await this.changes.environment(run, choice.engine));
    const { name: engineName, version: engineVersion } = choice.engine;
    run.change({ engineName, engineVersion, baseRevision: row.deployment.revision });
    await run.send({ type: 'start' });
  }

  async #availableEngines(run: OpenRun): Promise<EngineRelease[]> {
    const planners = await this.jobs.liveEngines(run, 'plan');
    if (!run.traits.applies) return planners;
    const appliers = await this.jobs.liveEngines(run, 'apply');
    const shared = planners.filter(({ name, version }) =>
      appliers.some((each) => each.name === name && each.version === version),
    );
    // A pool for applies may be started only when there is something to apply.
    return appliers.length > 0 ? shared : planners;
  }
}

function describeWait(run: OpenRun): string {
  const { stack, deployment } = run.row;
  const engine = stack.engine ?? deployment.engine;
  const kinds: JobKind[] = run.traits.applies ? ['plan', 'apply'] : ['plan'];
  const pools = [...new Set(kinds.map((kind) => `"${poolFor(run, kind)}"`))];
  const where =
    pools.length > 1
      ? `workers in pools ${pools.join(' and ')} with one version of`
      : `a worker in pool ${pools.join()} with`;
  return `Waiting for ${where} ${engine ? ENGINE_TITLES[engine] : 'an engine'}.`;
}
