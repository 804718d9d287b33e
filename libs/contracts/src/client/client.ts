import { parse as parseLosslessly } from 'lossless-json';
import type { z } from 'zod';
import { pageOf } from '../common.js';
import { RoundPlan } from '../plan.js';
import { Job, Run, RunSummary, StartedRuns } from '../run.js';
import type { Cancellation, RunEvent, StartRuns, Verdict } from '../run.js';
import { Deployment, Outputs, Stack, StateVersion, UploadedConfiguration } from '../stack.js';
import type { CreateStack, StateQuery, UpdateStack } from '../stack.js';
import { VariableSet, type CreateVariableSet, type SetVariable, type VariableCategory } from '../variable-set.js';
import { WorkerSummary } from '../worker.js';
import { runEvents } from './run-events.js';
import { Transport, type Call, type ClientSettings } from './transport.js';

interface DeploymentName {
  stack: string;
  deployment: string;
}

interface VariableName {
  /** The set's id or name. */
  set: string;
  category: VariableCategory;
  key: string;
}

/** The REST API. A refusal is thrown as a `ProblemError`, and a server out of reach as a `ConnectionError`. */
export class StackdClient {
  readonly #transport: Transport;

  constructor(settings: ClientSettings) {
    this.#transport = new Transport(settings);
  }

  stacks(): AsyncIterable<Stack> {
    return this.#pages(Stack, { path: ['stacks'] });
  }

  stack(name: string): Promise<Stack> {
    return this.#json(Stack, { path: ['stacks', name] });
  }

  createStack(json: CreateStack): Promise<Stack> {
    return this.#json(Stack, { method: 'POST', path: ['stacks'], json });
  }

  updateStack(name: string, json: UpdateStack): Promise<Stack> {
    return this.#json(Stack, { method: 'PATCH', path: ['stacks', name], json });
  }

  upload(stack: string, upload: { archive: Uint8Array; directory: string }): Promise<UploadedConfiguration> {
    const path = ['stacks', stack, 'configurations'];
    const query = { directory: upload.directory };
    return this.#json(UploadedConfiguration, { method: 'POST', path, query, gzip: upload.archive });
  }

  startRuns(stack: string, json: StartRuns): Promise<StartedRuns> {
    return this.#json(StartedRuns, { method: 'POST', path: ['stacks', stack, 'runs'], json });
  }

  runs(stack: string): AsyncIterable<RunSummary> {
    return this.#pages(RunSummary, { path: ['stacks', stack, 'runs'] });
  }

  run(id: string): Promise<Run> {
    return this.#json(Run, { path: ['runs', id] });
  }

  approve(id: string, json: Verdict): Promise<RunSummary> {
    return this.#json(RunSummary, { method: 'POST', path: ['runs', id, 'approve'], json });
  }

  discard(id: string, json: Verdict): Promise<RunSummary> {
    return this.#json(RunSummary, { method: 'POST', path: ['runs', id, 'discard'], json });
  }

  cancel(id: string, json: Cancellation): Promise<RunSummary> {
    return this.#json(RunSummary, { method: 'POST', path: ['runs', id, 'cancel'], json });
  }

  plan(runId: string, round: number): Promise<RoundPlan> {
    return this.#json(RoundPlan, { path: ['runs', runId, 'plan'], query: { round } });
  }

  events(runId: string): AsyncIterable<RunEvent> {
    return runEvents(this.#transport, runId);
  }

  jobs(runId: string): AsyncIterable<Job> {
    return this.#pages(Job, { path: ['runs', runId, 'jobs'] });
  }

  log(jobId: string): Promise<string> {
    return this.#transport.text({ path: ['jobs', jobId, 'log'] });
  }

  workers(): AsyncIterable<WorkerSummary> {
    return this.#pages(WorkerSummary, { path: ['workers'] });
  }

  deployments(stack: string): AsyncIterable<Deployment> {
    return this.#pages(Deployment, { path: ['stacks', stack, 'deployments'] });
  }

  /** Numbers come as lossless-json's `LosslessNumber`. */
  async outputs(name: DeploymentName): Promise<Outputs> {
    return Outputs.parse(parseLosslessly(await this.#transport.text({ path: inDeployment(name, 'outputs') })));
  }

  /** The text of a plain Terraform state file. */
  state(name: DeploymentName, query: StateQuery): Promise<string> {
    return this.#transport.text({ path: inDeployment(name, 'state'), query });
  }

  stateVersions(name: DeploymentName, component?: string): AsyncIterable<StateVersion> {
    return this.#pages(StateVersion, { path: inDeployment(name, 'state-versions'), query: { component } });
  }

  restoreState(name: DeploymentName, id: string): Promise<StateVersion> {
    return this.#json(StateVersion, { method: 'POST', path: inDeployment(name, 'state-versions', id, 'restore') });
  }

  variableSets(): AsyncIterable<VariableSet> {
    return this.#pages(VariableSet, { path: ['variable-sets'] });
  }

  createVariableSet(json: CreateVariableSet): Promise<VariableSet> {
    return this.#json(VariableSet, { method: 'POST', path: ['variable-sets'], json });
  }

  async deleteVariableSet(set: string): Promise<void> {
    await this.#transport.text({ method: 'DELETE', path: ['variable-sets', set] });
  }

  async setVariable(name: VariableName, json: SetVariable): Promise<void> {
    await this.#transport.text({ method: 'PUT', path: variablePath(name), json });
  }

  async unsetVariable(name: VariableName): Promise<void> {
    await this.#transport.text({ method: 'DELETE', path: variablePath(name) });
  }

  async #json<Reply>(schema: z.ZodType<Reply>, call: Call): Promise<Reply> {
    const text = await this.#transport.text(call);
    try {
      return schema.parse(JSON.parse(text));
    } catch (cause) {
      const route = `/v1/${call.path.join('/')}`;
      throw new Error(`The reply to ${route} is not what this release of stackd expects.`, { cause });
    }
  }

  async *#pages<Item>(item: z.ZodType<Item>, call: Call): AsyncGenerator<Item> {
    let cursor: string | undefined;
    do {
      const page = await this.#json(pageOf(item), { ...call, query: { ...call.query, cursor } });
      yield* page.items;
      cursor = page.nextCursor ?? undefined;
    } while (cursor !== undefined);
  }
}

function inDeployment({ stack, deployment }: DeploymentName, ...rest: string[]): string[] {
  return ['stacks', stack, 'deployments', deployment, ...rest];
}

function variablePath({ set, category, key }: VariableName): string[] {
  return ['variable-sets', set, 'variables', category, key];
}
