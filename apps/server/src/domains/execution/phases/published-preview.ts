import { Injectable } from '@nestjs/common';
import { isPartial, type NamedValue } from '#contracts';
import {
  previewPublishing,
  publishedChanges,
  type PublishingPreview,
  publishingShare,
  type StackOutputs,
} from '#planner';
import { DeploymentNames, DeploymentStore } from '../../deployments/index.js';
import { StackLinks } from '../../stacks/index.js';
import type { OpenRun } from '../machine/open-run.js';
import type { Jobs } from '../store/job-store.js';
import { Rounds } from '../store/rounds.js';

const NO_CHANGES: PublishingPreview = { kind: 'previewed', changes: [], warnings: [] };

/** What a run will publish, as part of its plan. */
@Injectable()
export class PublishedPreview {
  constructor(
    private readonly links: StackLinks,
    private readonly deployments: DeploymentStore,
    private readonly rounds: Rounds,
  ) {}

  /** `outputs` are the deployment's as planned, and are missing for a round that ends without publishing. */
  async of(
    run: OpenRun,
    outputs: readonly NamedValue[] | undefined,
    jobs: Jobs,
  ): Promise<PublishingPreview & { before: readonly NamedValue[] }> {
    const { row, source, setting, traits } = run;
    const current = this.links.published(row.stack);
    const before = current.outputs;
    const blocks = setting.configuration.deployments.publishOutputs;
    if (!outputs || !traits.publishes || blocks.size + before.length === 0) return { ...NO_CHANGES, before };

    const deployments = new Map(await this.storedOutputs(run)).set(run.block.name, {
      outputs,
      partial: isPartial(row),
    });
    const share = publishingShare(setting, current, source.authorDeployments);
    const preview = previewPublishing(share.setting, deployments, share.own, jobs);
    if (preview.kind === 'pending') return { ...preview, before };
    return { ...preview, warnings: [...preview.warnings, ...share.warnings], before };
  }

  /** Of all the stack's deployments. */
  async storedOutputs({ tx, row, source }: OpenRun): Promise<StackOutputs> {
    const rows = new DeploymentNames(await this.deployments.ofStack(tx, row.stackId)).byBlock(source);
    return new Map(
      [...rows].map(([name, each]) => [
        name,
        { outputs: this.deployments.outputsOf(each), partial: each.partialRunId !== null },
      ]),
    );
  }

  /** Whether publishing `next` would overwrite what another run published since this one planned, with no plan showing it. */
  async isOutdated(
    { tx, row }: OpenRun,
    current: readonly NamedValue[],
    next: readonly NamedValue[],
  ): Promise<boolean> {
    const { publishedBefore = current } = await this.rounds.schedule(tx, row.id, row.round);
    const namesChanged = (from: readonly NamedValue[], to: readonly NamedValue[]): Set<string> =>
      new Set(publishedChanges(from, to).map(({ name }) => name));
    const since = namesChanged(publishedBefore, current);
    const overwritten = [...namesChanged(current, next)].filter((name) => since.has(name));
    if (overwritten.length === 0) return false;
    const [plan] = await this.rounds.plans(tx, row.id, row.round);
    return overwritten.some((name) => !plan?.published?.some((shown) => shown.name === name));
  }
}
