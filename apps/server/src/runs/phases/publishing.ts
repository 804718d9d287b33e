import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { publishOutputs } from '#planner';
import { Sealer } from '../../encryption/sealer.js';
import { ConfigurationStore } from '../../stacks/configuration-store.js';
import { InstanceRecords } from '../../state/instance-records.js';
import { createRuns } from '../create-runs.js';
import type { OpenRun } from '../open-run.js';
import { openPublished, sealPublished } from '../published-outputs.js';
import { PublishedPreview } from '../published-preview.js';
import { RunJobs, type Jobs } from '../run-jobs.js';
import { finish } from '../run-lifecycle.js';

/** What passes between stacks: `publish_output` on one side, `upstream_input` on the other. */
@Injectable()
export class Publishing {
  constructor(
    private readonly sealer: Sealer,
    private readonly jobs: RunJobs,
    private readonly records: InstanceRecords,
    private readonly configurations: ConfigurationStore,
    private readonly preview: PublishedPreview,
  ) {}

  /** Records which stacks this one reads. */
  async subscribe({ tx, row, source }: OpenRun): Promise<void> {
    const upstreams = [
      ...new Set([...source.configuration.deployments.upstreamInputs.values()].map(({ stack }) => stack)),
    ];
    if (row.destroy || row.mode !== 'normal' || isDeepStrictEqual(upstreams, row.stack.upstreams)) return;
    await tx.stack.updateMany({ where: { id: row.stackId }, data: { upstreams } });
  }

  async advance(run: OpenRun, jobs: Jobs): Promise<'pending' | 'failed' | 'outdated' | 'published'> {
    const { tx, row, source } = run;
    const blocks = source.configuration.deployments.publishOutputs;
    // A deleted deployment is destroyed with an old configuration, whose blocks no longer speak for the stack.
    if (row.needsReview || (blocks.size === 0 && !row.stack.publishedOutputs)) return 'published';

    // Without this lock, of two deployments that end together, one could publish last without the other's outputs.
    await tx.$queryRaw`SELECT 1 FROM "Stack" WHERE id = ${row.stackId} FOR NO KEY UPDATE`;
    const stack = await tx.stack.findUniqueOrThrow({
      where: { id: row.stackId },
      include: { deployments: { orderBy: { id: 'asc' } } },
    });
    const outputs = new Map(stack.deployments.map((each) => [each.name, this.records.stackOutputs(each)]));
    const { requests, diagnostics, outcome } = publishOutputs(run.setting, outputs, jobs);
    run.note('publish', diagnostics);
    if (outcome.kind === 'pending') await this.jobs.dispatch(run, requests, jobs);
    const current = openPublished(this.sealer, stack);
    if (outcome.kind === 'published' && !isDeepStrictEqual(current, outcome.outputs)) {
      if (await this.preview.isOutdated(run, current, outcome.outputs)) return 'outdated';
      await tx.stack.updateMany({
        where: { id: stack.id },
        data: { publishedOutputs: sealPublished(this.sealer, stack, outcome.outputs) },
      });
      await this.#startDownstream(run);
    }
    return outcome.kind;
  }

  /** For a run that a change upstream started, whose configuration is no longer the one last applied. */
  async replaceOutdated(run: OpenRun): Promise<void> {
    const { name, configurationId } = run.row.deployment;
    if (!configurationId) return finish(run, 'cancelled', 'The deployment has no applied configuration to run with.');
    const [id] = await this.#startRuns(run, configurationId, [name]);
    await finish(run, 'cancelled', `Another configuration was applied while this run waited. Run ${id} takes over.`);
  }

  /** Each deployment is run with the configuration that it last applied. */
  async #startDownstream(run: OpenRun): Promise<void> {
    const rows = await run.tx.deployment.findMany({
      where: { stack: { upstreams: { has: run.row.stack.name } } },
      select: { name: true, configurationId: true, attemptedConfigurationId: true, activeRunId: true },
      orderBy: { id: 'asc' },
    });
    // A first apply that is under way has read the old values too.
    const deployments = rows.map(({ name, configurationId, attemptedConfigurationId, activeRunId }) => ({
      name,
      configurationId: configurationId ?? (activeRunId && attemptedConfigurationId),
    }));
    for (const configurationId of new Set(deployments.flatMap((each) => each.configurationId ?? []))) {
      const names = deployments.filter((each) => each.configurationId === configurationId).map(({ name }) => name);
      await this.#startRuns(run, configurationId, names);
    }
  }

  async #startRuns({ tx, runsToWake }: OpenRun, configurationId: string, names: string[]): Promise<string[]> {
    const source = await this.configurations.load(configurationId);
    const targets = names.map((name) => ({ name, source }));
    const ids = await createRuns(tx, targets, { operation: 'apply', autoApprove: false });
    for (const id of ids) runsToWake.add(id);
    return ids;
  }
}
