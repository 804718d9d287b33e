import { randomBytes } from 'node:crypto';
import { stringify } from 'lossless-json';
import { afterAll, beforeAll } from 'vitest';
import { isFinal, ProblemError, type Run, type StackdClient, type StartRuns, type UpdateStack } from '#contracts';
import { packUpload } from '#sources';
import { collect } from './cli.js';
import { type Dev, type DevOptions, HOST_NETWORK, startDev } from './daemon.js';
import { writeStackFiles } from './stack-files.js';
import { tools } from './tools.js';

export type Files = Parameters<typeof writeStackFiles>[0];
export type TestStack = Awaited<ReturnType<typeof createStack>>;

let shared: Promise<Dev> | undefined;

/** One `stackd dev` with both engines, for all tests of a file. */
export function useDaemon(options: DevOptions = {}) {
  const daemon = useStarted(() => startWithBothEngines(options));
  afterAll(() => daemon.dev?.stop());
  return daemon;
}

/** As `useDaemon`, for a file that looks only at what it made itself. The daemon passes to this process's next file. */
export function useSharedDaemon() {
  return useStarted(() => (shared ??= startWithBothEngines({ args: ['--allow-local-git'], isLongLived: true })));
}

function useStarted(start: () => Promise<Dev>) {
  const daemon = {
    dev: undefined as unknown as Dev,
    stack: (settings?: UpdateStack) => createStack(daemon.dev.client, settings),
  };
  beforeAll(async () => {
    daemon.dev = await start();
  });
  return daemon;
}

function startWithBothEngines({ args = [], env, ...options }: DevOptions) {
  return startDev({
    engine: tools.terraform,
    args: ['--engine', tools.tofu, ...args],
    env: { ...HOST_NETWORK, ...env },
    ...options,
  });
}

/** A new stack, driven over REST. Its methods take files by path, or a folder. */
export async function createStack(client: StackdClient, settings: UpdateStack = {}) {
  const name = `test-${randomBytes(4).toString('hex')}`;
  await client.createStack({ name, ...settings });

  const upload = async (source: Files | string) =>
    client.upload(name, await packUpload(typeof source === 'string' ? source : await writeStackFiles(source)));

  /** Gives the runs as they are started. */
  async function start(source: Files | string, request: Partial<StartRuns> = {}) {
    const { id: configurationId } = await upload(source);
    return (await client.startRuns(name, { configurationId, operation: 'apply', ...request })).runs;
  }

  /** Gives the only run once it has ended or waits for approval. */
  async function run(source: Files | string, request: Partial<StartRuns> = {}) {
    const [only, ...others] = await start(source, request);
    if (others.length > 0) throw new Error('Several runs were started');
    return settled(client, only!);
  }

  async function typedOutputs(deployment = 'test') {
    return JSON.parse(stringify(await client.outputs({ stack: name, deployment }))!);
  }

  return {
    name,
    client,
    upload,
    start,
    run,
    typedOutputs,
    plan: (source: Files | string) => run(source, { operation: 'plan' }),
    apply: (source: Files | string) => run(source, { autoApprove: true }),
    destroy: (source: Files | string) => run(source, { operation: 'destroy', autoApprove: true }),
    async outputs(deployment?: string): Promise<Record<string, any>> {
      return Object.fromEntries(
        Object.entries<any>(await typedOutputs(deployment)).map(([output, { value }]) => [output, value]),
      );
    },
    async state(component: string, deployment = 'test') {
      return JSON.parse(await client.state({ stack: name, deployment }, { component }));
    },
    /** The components of a run's jobs of one kind, in the order in which they started. */
    async jobs({ id }: { id: string }, kind: string) {
      const jobs = (await collect(client.jobs(id))).filter((job) => job.kind === kind);
      return jobs.sort((a, b) => `${a.startedAt}`.localeCompare(`${b.startedAt}`)).map(({ component }) => component);
    },
  };
}

/** Waits until the run has ended, or waits for approval of a round from `fromRound` on. */
export async function settled(client: StackdClient, { id }: { id: string }, fromRound = 1): Promise<Run> {
  for await (const event of client.events(id)) {
    if (event.type !== 'run') continue;
    if (isFinal(event.status) || (event.status === 'awaiting_approval' && event.round >= fromRound)) break;
  }
  return client.run(id);
}

export async function approve(client: StackdClient, run: Run): Promise<Run> {
  await client.approve(run.id, { round: run.rounds });
  return settled(client, run, run.rounds + 1);
}

export function changesOf({ changes }: Run) {
  return changes.map(({ component, address, actions }) => `${component} ${address} ${actions.join()}`).sort();
}

export function errorsOf({ diagnostics = [] }: Partial<Run>) {
  return diagnostics.filter(({ severity }) => severity === 'error');
}

/** The errors that stopped a configuration, whether at upload or in its run. */
export function refusal(run: Promise<Run>) {
  return run.then(errorsOf, (error) => {
    if (error instanceof ProblemError && error.diagnostics) return errorsOf(error);
    throw error;
  });
}

/** Throws with the run's own words unless it was applied. */
export function applied(run: Run): Run {
  if (run.status === 'applied') return run;
  throw new Error(`The run is ${run.status}: ${run.reason ?? ''} ${JSON.stringify(run.diagnostics, null, 2)}`);
}
