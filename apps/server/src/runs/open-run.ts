import { isDeepStrictEqual } from 'node:util';
import type { PinnedValues } from '#compiler';
import { type ComponentProgress, type Diagnostic, EngineName, isFinal, type RunEvent, RunStatus } from '#contracts';
import type { RunSetting } from '#planner';
import { forEngine, withExcerpt, type DeploymentBlock } from '#stacks';
import { now } from '../database/clock.js';
import type { Transaction } from '../database/database.js';
import type { Deployment, Run, Stack } from '../database/generated/client.js';
import type { Sealer } from '../encryption/sealer.js';
import type { StoredConfiguration } from '../stacks/configuration-store.js';
import { openReport, sealReport, type RunReport } from './run-report.js';

export interface RunRow extends Run {
  stack: Stack;
  deployment: Deployment;
}

type RunChanges = Partial<
  Pick<
    Run,
    'status' | 'reason' | 'round' | 'baseRevision' | 'engineName' | 'engineVersion' | 'stop' | 'pinned' | 'finishedAt'
  >
>;

/** A run within one transaction that holds its deployment's lock. Changes gather here and are written together. */
export class OpenRun {
  readonly report: RunReport;
  readonly events: RunEvent[] = [];
  /** To be queued, and to be woken, once the transaction has committed. */
  readonly newJobs: { id: string; queue: string; priority: number }[] = [];
  readonly runsToWake = new Set<string>();
  /** How many of its jobs are known to wait for a worker. */
  backlog = 0;
  readonly #changes: RunChanges = {};
  readonly #reportAsFound: string;

  constructor(
    readonly tx: Transaction,
    readonly row: RunRow,
    readonly source: StoredConfiguration,
    private readonly sealer: Sealer,
  ) {
    this.report = openReport(sealer, row);
    this.#reportAsFound = JSON.stringify(this.report);
  }

  get status(): RunStatus {
    return RunStatus.parse(this.row.status);
  }

  get block(): DeploymentBlock {
    const block = this.source.configuration.deployments.deployments.get(this.row.deployment.name);
    if (!block) throw new Error(`Configuration ${this.source.id} has no deployment "${this.row.deployment.name}"`);
    return block;
  }

  get setting(): RunSetting {
    const { id, pinned, destroy, operation } = this.row;
    if (!pinned) throw new Error(`Run ${id} has not started`);
    const values = this.sealer.openJson<PinnedValues>(`Run.pinned:${id}`, pinned);
    const engine = EngineName.parse(this.row.engineName);
    return {
      configuration: forEngine(this.source.configuration, engine),
      deployment: this.block,
      engine,
      pinned: values,
      destroy,
      applies: operation !== 'plan',
    };
  }

  /** Whether the state has changed since the current round read it. */
  get isStale(): boolean {
    return this.row.deployment.revision !== this.row.baseRevision;
  }

  change(changes: RunChanges): void {
    Object.assign(this.#changes, changes);
    Object.assign(this.row, changes);
  }

  pin(values: PinnedValues): void {
    this.change({ pinned: this.sealer.sealJson(`Run.pinned:${this.row.id}`, values) });
  }

  moveTo(status: RunStatus, reason: string | null = null, round = this.row.round): void {
    if (status === this.row.status && reason === this.row.reason && round === this.row.round) return;
    this.change({ status, reason, round, finishedAt: isFinal(status) ? now() : null });
    this.events.push({ type: 'run', status, round, reason });
  }

  /** Says what the run waits for, or with null that it no longer does. */
  explain(reason: string | null): void {
    this.moveTo(this.status, reason);
  }

  note(phase: string, diagnostics: readonly Diagnostic[]): void {
    const { texts } = this.source.configuration;
    this.report.diagnostics[phase] = diagnostics.map((each) => (each.excerpt ? each : withExcerpt(each, texts)));
  }

  /** Replaces the progress of all but the settled components, and tells followers what differs. */
  show(components: readonly ComponentProgress[]): void {
    const { round } = this.row;
    const before = new Map(this.report.components.map((each) => [each.component, each]));
    const settled = new Set(this.report.settled);
    // Planning finds the dependencies, and they hold for the apply.
    const merged = components.map((each) => ({ dependsOn: before.get(each.component)?.dependsOn, ...each }));
    // As it will be stored, without undefined fields.
    const shown = JSON.parse(JSON.stringify(merged)) as ComponentProgress[];
    for (const progress of shown) {
      if (!isDeepStrictEqual(before.get(progress.component), progress))
        this.events.push({ type: 'component', round, ...progress });
      before.delete(progress.component);
    }
    const unlisted = [...before.values()];
    for (const progress of unlisted) {
      if (!settled.has(progress.component)) this.events.push({ type: 'component', round, ...progress, gone: true });
    }
    this.report.components = [...unlisted.filter(({ component }) => settled.has(component)), ...shown];
  }

  async save(): Promise<void> {
    const { id } = this.row;
    const report =
      JSON.stringify(this.report) === this.#reportAsFound ? {} : { report: sealReport(this.sealer, id, this.report) };
    const data = { ...this.#changes, ...report };
    if (Object.keys(data).length > 0) await this.tx.run.updateMany({ where: { id }, data });
  }
}
