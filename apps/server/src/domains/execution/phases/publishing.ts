import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { publishedChanges, publishingShare, publishOutputs } from '#planner';
import type { RoundOutcome } from '#runs';
import { DeploymentStore } from '../../deployments/index.js';
import { ConfigurationStore, StackLinks, StacksService, type StoredConfiguration } from '../../stacks/index.js';
import type { OpenRun } from '../machine/open-run.js';
import { RunCreator, type RunTarget } from '../machine/run-creator.js';
import type { Jobs } from '../store/job-store.js';
import { PublishedPreview } from './published-preview.js';
import { RunJobs } from './run-jobs.js';

/** What passes between stacks: `publish_output` on one side, `upstream_input` on the other. */
@Injectable()
export class Publishing {
  constructor(
    private readonly jobs: RunJobs,
    private readonly creator: RunCreator,
    private readonly preview: PublishedPreview,
    private readonly stacks: StacksService,
    private readonly links: StackLinks,
    private readonly configurations: ConfigurationStore,
    private readonly deployments: DeploymentStore,
  ) {}

  /** Records which stacks this one reads. Each deployment has a configuration of its own, and all of them count. */
  async subscribe({ tx, row, source }: OpenRun): Promise<void> {
    const upstreams = new Set(upstreamsOf(source));
    if (isDeepStrictEqual([...upstreams], row.stack.upstreams)) return;
    const stack = await this.stacks.lockRow(tx, row.stackId);
    const others = (await this.deployments.configurationsOf(tx, stack.id)).filter(
      ({ name }) => name !== row.deployment.name,
    );
    for (const id of new Set(others.flatMap((each) => [each.configurationId, each.attemptedConfigurationId]))) {
      if (id) for (const name of upstreamsOf(await this.configurations.load(id))) upstreams.add(name);
    }
    await this.links.setUpstreams(tx, stack, [...upstreams]);
  }

  async advance(run: OpenRun, jobs: Jobs): Promise<RoundOutcome | 'pending'> {
    const { tx, row, source } = run;
    const blocks = source.configuration.deployments.publishOutputs;
    if (!run.traits.publishes || (blocks.size === 0 && !row.stack.publishedOutputs)) return 'published';

    // Without this lock, of two deployments that end together, one could publish last without the other's outputs.
    const stack = await this.stacks.lockRow(tx, row.stackId);
    const outputs = await this.preview.storedOutputs(run);
    const current = this.links.published(stack);
    const share = publishingShare(run.setting, current, source.authorDeployments);
    const { requests, diagnostics, outcome } = publishOutputs(share.setting, outputs, jobs);
    run.note('publish', [...diagnostics, ...share.warnings]);
    if (outcome.kind === 'pending') await this.jobs.dispatch(run, requests, jobs);
    if (outcome.kind !== 'published') return outcome.kind === 'pending' ? 'pending' : 'unpublished';

    const next = share.merge(outcome.outputs);
    const isChanged = publishedChanges(current.outputs, next.outputs).length > 0;
    if (isChanged && (await this.preview.isOutdated(run, current.outputs, next.outputs))) return 'outdated';
    if (!isDeepStrictEqual(current, next)) await this.links.publish(tx, stack, next);
    if (isChanged) await this.#startDownstream(run);
    return 'published';
  }

  /** For a run that a change upstream started, whose configuration is no longer the one last applied. */
  async replaceOutdated(run: OpenRun): Promise<void> {
    const { name, configurationId } = run.row.deployment;
    if (!configurationId)
      return run.send({ type: 'abandon', reason: 'The deployment has no applied configuration to run with.' });
    const [id] = await this.#startRuns(run, [{ name, source: await this.configurations.load(configurationId) }]);
    await run.send({
      type: 'abandon',
      reason: `Another configuration was applied while this run waited. Run ${id} takes over.`,
    });
  }

  /** Each deployment is run with the configuration that it last applied. */
  async #startDownstream(run: OpenRun): Promise<void> {
    const rows = await this.deployments.downstreamOf(run.tx, run.row.stack.name);
    // Deployments with the same content start together, and so keep to their group's order and to `depends_on`.
    const batches = new Map<string, RunTarget[]>();
    for (const { name, configurationId, attemptedConfigurationId, activeRunId } of rows) {
      // A first apply that is under way has read the old values too.
      const id = configurationId ?? (activeRunId && attemptedConfigurationId);
      const source = id && (await this.configurations.load(id));
      if (source && upstreamsOf(source).includes(run.row.stack.name))
        batches.set(source.contentKey, [...(batches.get(source.contentKey) ?? []), { name, source }]);
    }
    for (const targets of batches.values()) await this.#startRuns(run, targets);
  }

  async #startRuns({ tx, runsToWake }: OpenRun, targets: RunTarget[]): Promise<string[]> {
    const ids = await this.creator.create(tx, targets, { kind: 'apply', origin: 'upstream' });
    for (const id of ids) runsToWake.add(id);
    return ids;
  }
}

function upstreamsOf({ configuration }: StoredConfiguration): string[] {
  return [...configuration.deployments.upstreamInputs.values()].map(({ stack }) => stack);
}
