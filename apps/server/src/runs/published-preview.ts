import { Injectable } from '@nestjs/common';
import type { NamedValue } from '#contracts';
import { previewPublishing, publishedChanges, type PublishingPreview } from '#planner';
import { Sealer } from '../encryption/sealer.js';
import { InstanceRecords } from '../state/instance-records.js';
import type { OpenRun } from './open-run.js';
import { openPublished } from './published-outputs.js';
import { Rounds } from './rounds.js';
import type { Jobs } from './run-jobs.js';

const NO_CHANGES: PublishingPreview = { kind: 'previewed', changes: [], warnings: [] };

/** What a run will publish, as part of its plan. */
@Injectable()
export class PublishedPreview {
  constructor(
    private readonly sealer: Sealer,
    private readonly records: InstanceRecords,
    private readonly rounds: Rounds,
  ) {}

  /** `outputs` are the deployment's as planned, and are missing for a round that ends without publishing. */
  async of(
    { tx, row, setting }: OpenRun,
    outputs: readonly NamedValue[] | undefined,
    jobs: Jobs,
  ): Promise<PublishingPreview & { before: NamedValue[] }> {
    const before = openPublished(this.sealer, row.stack);
    const blocks = setting.configuration.deployments.publishOutputs;
    if (!outputs || row.needsReview || blocks.size + before.length === 0) return { ...NO_CHANGES, before };

    const rows = await tx.deployment.findMany({
      where: { stackId: row.stackId },
      select: { id: true, name: true, outputs: true },
    });
    const deployments = new Map(
      rows.map((each) => [each.name, each.id === row.deploymentId ? outputs : this.records.stackOutputs(each)]),
    );
    return { ...previewPublishing(setting, deployments, before, jobs), before };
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
