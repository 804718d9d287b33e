import type { JobResult, NamedValue, PlanView, ResourceChange } from '#contracts';
import { diffValues } from '#diff';
import {
  applyRound,
  type JobRecord,
  type JobRequest,
  type JobSpec,
  planRound,
  type RoundInput,
  type RunSetting,
  type StoredInstance,
} from '#planner';
import { echo, loadStack, named } from '../../compiler/test/support.js';

export * from '../../compiler/test/support.js';

/** A component whose input is an output of another. */
export const reading = (name: string, upstream: string) =>
  echo(name, `inputs = { value = component.${upstream}.value }`);

export function runOf(components: string, deployments?: string, overrides: Partial<RunSetting> = {}): RunSetting {
  const pinned = { stores: [], upstreams: [], planTime: '2030-01-01T00:00:00Z' };
  return {
    ...loadStack(components, deployments),
    engine: 'terraform',
    pinned,
    destroy: false,
    applies: true,
    ...overrides,
  };
}

export function stored(instances: Record<string, Partial<StoredInstance>>): Map<string, StoredInstance> {
  const defaults = { resources: 1, providers: [], dependencies: [], outputs: named({ value: 'stored' }) };
  return new Map(Object.entries(instances).map(([name, each]) => [`component.${name}`, { ...defaults, ...each }]));
}

export function change(action: string): ResourceChange {
  const diff = diffValues(undefined, named({ id: 'a' })[0]);
  return { address: 'terraform_data.a', mode: 'managed', type: 'terraform_data', name: 'a', actions: [action], diff };
}

const EMPTY = { diagnostics: [], providers: [] };
type Outputs = Record<string, unknown> | NamedValue[];
const outputsOf = (outputs: Outputs) => (Array.isArray(outputs) ? outputs : named(outputs));

export function planned(
  outputs: Outputs = {},
  changes: Partial<PlanView> = { resources: [change('create')] },
): JobResult {
  const view = { resources: [], drift: [], outputs: [], ...changes };
  return { ...EMPTY, outcome: 'planned', changed: view.resources.length > 0, outputs: outputsOf(outputs), view };
}

export const unchanged = (outputs: Outputs = {}) => planned(outputs, {});

export function applied(outputs: Outputs = {}): JobResult {
  return { ...EMPTY, outcome: 'applied', outputs: outputsOf(outputs) };
}

export function evaluated(...answers: unknown[]): JobResult {
  const outputs = named(Object.fromEntries(answers.map((answer, index) => [`answer_${index}`, answer])));
  return { ...EMPTY, outcome: 'evaluated', outputs };
}

export function failed(detail = 'It broke.'): JobResult {
  return { ...EMPTY, outcome: 'failed', diagnostics: [{ severity: 'error', summary: 'Job failed', detail }] };
}

/** The answer to a question about stack outputs or published outputs. */
export function outputsAnswer(values: Record<string, unknown>, sensitive = false) {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, { value, sensitive }]));
}

type Jobs = Map<string, JobRecord>;

/**
 * Does the server's part: stores the jobs that a pass requests, and makes another pass when a job ends. Tests name a
 * job without `component.`, as in `plan app`, and the unfinished evaluate job as `evaluate`.
 */
export class Round<Decision extends object> {
  decision!: Decision;
  /** By the last pass. */
  requested: string[] = [];

  constructor(
    private readonly decide: (jobs: Jobs) => Decision,
    readonly jobs: Jobs = new Map(),
  ) {
    this.pass();
  }

  pass(): this {
    this.decision = this.decide(this.jobs);
    const { requests = [] } = this.decision as { requests?: readonly JobRequest[] };
    for (const { key, spec, priority } of requests) {
      if (this.jobs.has(key)) throw new Error(`${key} was requested twice`);
      // The server stores specs as JSON.
      this.jobs.set(key, { spec: JSON.parse(JSON.stringify(spec)), priority, status: 'queued' });
    }
    this.requested = requests.map(({ key }) => shortName(key));
    return this;
  }

  finish(name: string, result: JobResult): this {
    const [key, job] = this.#find(name);
    this.jobs.set(key, { ...job, result, status: result.outcome === 'failed' ? 'failed' : 'succeeded' });
    return this.pass();
  }

  spec(name: string): JobSpec {
    return this.#find(name)[1].spec;
  }

  #find(name: string): [string, JobRecord] {
    const found = [...this.jobs].find(([key, { status }]) => shortName(key) === name && status === 'queued');
    if (!found) throw new Error(`"${name}" is not queued. The jobs are: ${[...this.jobs.keys()].join(', ')}`);
    return found;
  }
}

const shortName = (key: string) => (key.startsWith('evaluate') ? 'evaluate' : key.replace('component.', ''));

export function roundInput(jobs: Jobs, overrides: Partial<RoundInput> = {}): RoundInput {
  return { number: 1, jobs, stored: new Map(), settled: new Set(), storedOutputs: [], ...overrides };
}

export function planning(run: RunSetting | string, input?: Partial<RoundInput>) {
  const setting = typeof run === 'string' ? runOf(run) : run;
  return new Round((jobs) => planRound(setting, roundInput(jobs, input)));
}

export function planOf({ decision: { outcome, diagnostics } }: ReturnType<typeof planning>) {
  if (outcome.kind !== 'planned') throw new Error(`The round is ${outcome.kind}: ${JSON.stringify(diagnostics)}`);
  return outcome;
}

export function applying(round: ReturnType<typeof planning>) {
  const { schedule } = planOf(round);
  return new Round((jobs) => applyRound(schedule, jobs, { time: '2030-01-02T00:00:00Z', seed: 'seed' }), round.jobs);
}

export function statuses({ decision }: Round<{ components: readonly { component: string; status: string }[] }>) {
  return Object.fromEntries(decision.components.map(({ component, status }) => [shortName(component), status]));
}

export const failure = (summary: string) => ({ outcome: { kind: 'failed' }, diagnostics: [{ summary }] });
