import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { ApplyMoment, PinnedValues } from '#compiler';
import {
  type ComponentProgress,
  type Diagnostic,
  EngineName,
  isFinal,
  type RunEvent,
  type RunStatus,
} from '#contracts';
import type { Moves, RunEnvironment, RunSetting } from '#planner';
import {
  decide,
  type Effect,
  type LifecycleEvent,
  RUN_KINDS,
  type RunFacts,
  type RunState,
  type RunTraits,
} from '#runs';
import { type DeploymentBlock, forEngine, withExcerpt } from '#stacks';
import {
  type DeploymentRow,
  now,
  type RunRow,
  type Sealer,
  type StackRow,
  type Transaction,
} from '../../../platform/index.js';
import { blockOf, deploymentFacts } from '../../deployments/index.js';
import type { StoredConfiguration } from '../../stacks/index.js';
import type { Offer } from '../store/job-offers.js';
import { RUN_PINNED, RUN_REPORT, type RunPins, type RunReport } from '../store/run-store.js';

type Rows = RunRow & { stack: StackRow; deployment: DeploymentRow };

/** What the run machine decides is not among these. */
type Changes = Partial<
  Pick<
    RunRow,
    | 'baseRevision'
    | 'engineName'
    | 'engineVersion'
    | 'pinned'
    | 'pushed'
    | 'drifted'
    | 'wasAtRisk'
    | 'standsAside'
    | 'hasPolicy'
    | 'denied'
    | 'workSeconds'
    | 'movedAt'
  >
>;

interface Services {
  readonly sealer: Sealer;
  readonly perform: (run: OpenRun, effect: Effect) => Promise<void>;
}

/** A run within one transaction that holds its deployment's row lock. Changes gather here and are written together. */
export class OpenRun {
  readonly events: RunEvent[] = [];
  /** To be queued, and to be woken, once the transaction has committed. */
  readonly newJobs: Offer[] = [];
  readonly runsToWake = new Set<string>();
  /** How many of its jobs are known to wait for a worker. */
  backlog = 0;
  readonly #changes: Changes & Partial<RunState & Pick<RunRow, 'finishedAt'>> = {};
  readonly #reportAsFound: string;

  constructor(
    readonly tx: Transaction,
    readonly row: Rows,
    readonly source: StoredConfiguration,
    readonly report: RunReport,
    private readonly services: Services,
  ) {
    this.#reportAsFound = JSON.stringify(this.report);
  }

  get status(): RunStatus {
    return this.row.status;
  }

  get traits(): RunTraits {
    return RUN_KINDS[this.row.kind];
  }

  get facts(): RunFacts {
    const { row, source } = this;
    const isStale = row.deployment.revision !== row.baseRevision;
    return { ...row, isStale, configuration: source, deployment: deploymentFacts(row.deployment) };
  }

  get block(): DeploymentBlock {
    const block = blockOf(this.row.deployment, this.source);
    if (!block) throw new Error(`Configuration ${this.source.id} has no deployment "${this.row.deployment.name}"`);
    return block;
  }

  get setting(): RunSetting {
    const { stores, upstreams, planTime = engineTime(this.row.createdAt) } = this.#pins();
    const engine = EngineName.parse(this.row.engineName);
    return {
      configuration: forEngine(this.source.configuration, engine),
      deployment: this.block,
      engine,
      pinned: { stores, upstreams, planTime },
      destroy: this.row.destroy,
      applies: this.traits.applies,
    };
  }

  /** A run that an earlier release started has none. */
  get environment(): RunEnvironment | undefined {
    return this.#pins().environment;
  }

  /** Undefined until they are worked out, and where there can be none. */
  get moves(): Moves | undefined {
    return this.#pins().moves;
  }

  pinMoves(moves: Moves): void {
    this.#storePins({ ...this.#pins(), moves });
  }

  change(changes: Changes): void {
    Object.assign(this.#changes, changes);
    Object.assign(this.row, changes);
  }

  pin(values: Omit<PinnedValues, 'planTime'>, environment: RunEnvironment): void {
    this.#storePins({ ...values, environment, planTime: engineTime(now()) });
  }

  /** The first call fixes it for the run, since a later round does not plan again what an earlier one applied. */
  applyMoment(): ApplyMoment {
    const pins = this.#pins();
    const moment = pins.moment ?? { time: engineTime(now()), seed: randomUUID() };
    if (!pins.moment) this.#storePins({ ...pins, moment });
    return moment;
  }

  /** The only way to change the run's status. The effects come first, since a final status ends its event stream. */
  async send(event: LifecycleEvent): Promise<void> {
    const { effects, status, round, reason, stop } = decide(this.facts, event);
    for (const effect of effects) await this.services.perform(this, effect);
    const { row } = this;
    const isNews = status !== row.status || reason !== row.reason || round !== row.round;
    if (!isNews && stop === row.stop) return;
    const state = { status, round, reason, stop, finishedAt: isFinal(status) ? now() : null };
    Object.assign(this.#changes, state);
    Object.assign(row, state);
    if (isNews) this.events.push({ type: 'run', status, round, reason });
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
      JSON.stringify(this.report) === this.#reportAsFound
        ? {}
        : { report: this.services.sealer.seal(RUN_REPORT, this.row, this.report) };
    const data = { ...this.#changes, ...report };
    if (Object.keys(data).length > 0) await this.tx.run.updateMany({ where: { id }, data });
  }

  #pins(): RunPins {
    const pins = this.services.sealer.open(RUN_PINNED, this.row);
    if (!pins) throw new Error(`Run ${this.row.id} has not started`);
    return pins;
  }

  #storePins(pins: RunPins): void {
    this.change({ pinned: this.services.sealer.seal(RUN_PINNED, this.row, pins) });
  }
}

/** As the engines write a time: in whole seconds. */
function engineTime(date: Date): string {
  return date.toISOString().replace(/\.\d+Z$/, 'Z');
}
