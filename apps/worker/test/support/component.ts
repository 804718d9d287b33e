import { randomUUID } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { create } from 'tar';
import { expect, vi } from 'vitest';
import type { ApplyTask, EngineRelease, JobResult, PlanTask, RootModule } from '#contracts';
import { writeStackFiles } from '../../../../test/support/stack-files.js';
import type { Bench, JobOptions } from './bench.js';
import type { StandInJob, Stored } from './stand-in.js';

export interface Definition {
  /** The text of app/main.tf. */
  module: string;
  /** Further files of the upload. */
  files?: Record<string, string>;
  /** Further text of the root module, and the arguments of its module call. */
  root?: string;
  call?: string;
  outputs?: string[];
  sensitiveOutputs?: string[];
  providers?: string[];
  rootModule?: Partial<RootModule>;
}

export async function archiveOf(bench: Bench, files: Record<string, string>) {
  const id = randomUUID();
  const cwd = await writeStackFiles(files);
  bench.server.archives.set(id, await buffer(create({ cwd, gzip: true }, Object.keys(files))));
  return id;
}

export function until<Result>(ready: () => Result) {
  return vi.waitUntil(ready, { interval: 10, timeout: 90_000 });
}

/** Waits for the job's result, which must have this outcome. */
export async function resultOf<Outcome extends JobResult['outcome']>(job: StandInJob, outcome: Outcome) {
  await until(() => job.result);
  expect(job.result!.outcome, job.log).toBe(outcome);
  return job.result as Extract<JobResult, { outcome: Outcome }>;
}

/** One component instance, with a root module such as the compiler writes. */
export class Component {
  readonly stored: Stored = { uploads: [] };
  readonly directoryName = randomUUID().slice(0, 8);
  private providers: ApplyTask['providers'] = [];

  constructor(
    private readonly bench: Bench,
    public engine: EngineRelease,
    public definition: Definition,
    private readonly options: JobOptions = {},
  ) {}

  get state() {
    return JSON.parse(this.stored.uploads.at(-1)?.state ?? '{"resources":[]}');
  }

  get resourceNames(): string[] {
    return this.state.resources.map(({ name }: { name: string }) => name);
  }

  async startEvaluate(options?: JobOptions) {
    return this.start({ ...(await this.task()), kind: 'evaluate' }, options);
  }

  async startPlan(task: Partial<PlanTask> = {}, options?: JobOptions) {
    return this.start({ ...(await this.task()), kind: 'plan', save: true, ...task }, options);
  }

  async startApply(task: Partial<ApplyTask> = {}, options?: JobOptions) {
    const { providers } = this;
    return this.start({ ...(await this.task()), kind: 'apply', lateValues: '', providers, ...task }, options);
  }

  async plan(task?: Partial<PlanTask>, options?: JobOptions) {
    const job = await this.startPlan(task, options);
    const result = await resultOf(job, 'planned');
    this.providers = result.providers;
    return { ...result, job };
  }

  async apply(task?: Partial<ApplyTask>, options?: JobOptions) {
    const job = await this.startApply(task, options);
    return { ...(await resultOf(job, 'applied')), job };
  }

  async deploy() {
    await this.plan();
    return this.apply();
  }

  private start(task: Parameters<Bench['enqueue']>[1], options?: JobOptions) {
    return this.bench.enqueue(this.engine, task, this.stored, { ...this.options, ...options });
  }

  private async task() {
    const { module, files, root = '', call = '', providers = [], rootModule } = this.definition;
    const outputs = [
      ...(this.definition.outputs ?? []).map((name) => ({ name, sensitive: false })),
      ...(this.definition.sensitiveOutputs ?? []).map((name) => ({ name, sensitive: true })),
    ];
    const text = [
      root,
      `module "component" {\n source = "../app"\n ${call}\n}`,
      ...outputs.map(
        ({ name, sensitive }) => `output "${name}" {\n value = module.component.${name}\n sensitive = ${sensitive}\n}`,
      ),
    ].join('\n');
    return {
      mode: 'normal' as const,
      outputs,
      secrets: [],
      holdsSecrets: false,
      recordedInputs: this.stored.uploads.at(-1)?.inputs,
      directoryName: this.directoryName,
      sources: { archiveId: await archiveOf(this.bench, { 'app/main.tf': module, ...files }), stackDirectory: '.' },
      rootModule: {
        packages: [],
        providers: providers.map((name) => ({ source: `hashicorp/${name}`, constraints: [] })),
        ephemeral: root.includes('ephemeral'),
        ...rootModule,
        files: [{ path: 'main.tf', text }, ...(rootModule?.files ?? [])],
        modules: [{ key: 'component', source: '../app', directory: '../app' }, ...(rootModule?.modules ?? [])],
      },
    };
  }
}

export const inputsOutput = (expression: string) =>
  `output "_stackd_inputs" {\n value = ${expression}\n sensitive = true\n}`;

export const provisioned = (name: string, command: string, extra = '') => `
  resource "terraform_data" "${name}" {
    ${extra}
    provisioner "local-exec" { command = ${JSON.stringify(command)} }
  }`;
