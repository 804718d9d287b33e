import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { writtenInput } from '#compiler';
import { type EngineRelease, isProblem } from '#contracts';
import { constantValue, type Value } from '#hcl';
import {
  appliedFingerprints,
  type ChangeTracking,
  disprovedFingerprints,
  type RunEnvironment,
  type Schedule,
  type Step,
} from '#planner';
import { type DeploymentRow, Settings } from '../../../platform/index.js';
import { blockOf, FingerprintStore, type InstanceRecord } from '../../deployments/index.js';
import { ConfigurationStore, SourceManifests, type StoredConfiguration } from '../../stacks/index.js';
import { Variables } from '../../variable-sets/index.js';
import { WorkersService } from '../../workers/index.js';
import type { OpenRun } from '../machine/open-run.js';
import type { Jobs } from '../store/job-store.js';
import { poolFor } from './run-jobs.js';

type Stored = ReadonlyMap<string, InstanceRecord>;

/** Keeps the fingerprints by which a run with `changedOnly` leaves instances out. Every apply records them. */
@Injectable()
export class ChangeTracker {
  constructor(
    private readonly settings: Settings,
    private readonly fingerprints: FingerprintStore,
    private readonly configurations: ConfigurationStore,
    private readonly manifests: SourceManifests,
    private readonly variables: Variables,
    private readonly workers: WorkersService,
  ) {}

  /** Read before any job is given a value, so a change in between only makes the next run plan. */
  async environment(run: OpenRun, engine: EngineRelease): Promise<RunEnvironment> {
    const { tx, row, source } = run;
    const variables: RunEnvironment['variables'][number][] = [];
    for (const block of source.configuration.deployments.stores.values()) {
      const revisions = await this.variables.revisions(tx, block);
      variables.push(...revisions.map((each) => ({ ...each, store: block.name })));
    }
    const { name, project, componentInSubject } = row.stack;
    const subject = [this.settings.organization, project, name, row.deployment.name, componentInSubject];
    const pools = [poolFor(run, 'plan'), poolFor(run, 'apply')];
    return {
      variables,
      settings: JSON.stringify([engine.name, engine.version, subject, pools, source.stackDirectory]),
      workerProviders: await this.workers.providerSupply(tx, poolFor(run, 'plan')),
    };
  }

  async tracking(run: OpenRun, stored: Stored): Promise<ChangeTracking | undefined> {
    const { environment } = run;
    if (!environment || run.traits.mode !== 'normal' || run.row.destroy) return undefined;
    const applied = run.row.changedOnly ? await this.#applied(run, stored) : undefined;
    return {
      environment,
      sources: await this.manifests.of(run.source),
      appliedFingerprint: (component) => applied?.get(component),
    };
  }

  /** Any run's plans may show that an instance is no longer as it was applied. */
  planned({ tx, row }: OpenRun, stored: Stored, jobs: Jobs): Promise<void> {
    const disproved = disprovedFingerprints(jobs, (component) => {
      const instance = stored.get(component);
      return instance && this.fingerprints.of(instance.row)?.fingerprint;
    });
    return this.fingerprints.clear(tx, row.deploymentId, disproved);
  }

  /** However an apply ends, the old fingerprint no longer holds. */
  applying({ tx, row }: OpenRun, { steps }: Schedule): Promise<void> {
    const changing = steps.filter(({ action }) => action !== 'leave').map(({ component }) => component);
    return this.fingerprints.clear(tx, row.deploymentId, changing);
  }

  async applied({ tx, row }: OpenRun, done: readonly Step[], jobs: Jobs): Promise<void> {
    const fingerprints = appliedFingerprints(done, jobs);
    if (fingerprints.size === 0) return;
    // Drift that was found while this run waited for approval may be newer than its plans.
    const where = { deploymentId: row.deploymentId, drifted: true, finishedAt: { gt: row.createdAt } };
    if ((await tx.run.count({ where })) === 0) await this.fingerprints.record(tx, row, fingerprints);
  }

  async #applied(run: OpenRun, stored: Stored): Promise<Map<string, string>> {
    const applied = new Map<string, string>();
    const comparable = new Map<string, boolean>();
    for (const [component, { row }] of stored) {
      const record = this.fingerprints.of(row);
      if (!record) continue;
      const { fingerprint, configurationId: id } = record;
      if (!comparable.has(id)) comparable.set(id, await this.#hasSameEphemeralConstants(run, id));
      if (comparable.get(id)) applied.set(component, fingerprint);
    }
    return applied;
  }

  /** No digest of these is kept, so they are compared where they stand: in the two uploads. */
  async #hasSameEphemeralConstants({ source, row }: OpenRun, earlierId: string): Promise<boolean> {
    const constants = ephemeralConstants(source, row.deployment);
    if (constants.size === 0) return true;
    try {
      return isDeepStrictEqual(
        constants,
        ephemeralConstants(await this.configurations.load(earlierId), row.deployment),
      );
    } catch (error) {
      if (isProblem(error, 'configuration_removed', 'not_found')) return false;
      throw error;
    }
  }
}

function ephemeralConstants(source: StoredConfiguration, row: DeploymentRow): Map<string, Value> {
  const { configuration } = source;
  const deployment = blockOf(row, source);
  return new Map(
    [...configuration.root.variables.values()].flatMap(({ name, ephemeral }) => {
      const expression = ephemeral && deployment && writtenInput({ configuration, deployment }, name);
      const value = expression && constantValue(expression);
      return value ? [[name, value] as const] : [];
    }),
  );
}
