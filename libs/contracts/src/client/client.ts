import { parse as parseLosslessly } from 'lossless-json';
import { UploadedConfiguration } from '../configuration.js';
import type { StackOrigin } from '../origin.js';
import { RoundPlan } from '../plan.js';
import type { PlanJsonQuery } from '../policy.js';
import { StoredResource } from '../resources.js';
import {
  Job,
  RollbackTarget,
  Run,
  RunSummary,
  StartedRuns,
  type Cancellation,
  type CheckDrift,
  type JobQuery,
  type Restart,
  type RunEvent,
  type RunQuery,
  type RunStatus,
  type StartRuns,
  type RunDecision,
} from '../run.js';
import {
  DeletedStack,
  Deployment,
  Outputs,
  RenamedDeployment,
  type RenameDeployment,
  type ResumeDeployment,
  Stack,
  StateVersion,
  type CreateStack,
  type LockDeployment,
  type PushState,
  type StateQuery,
  type UnlockQuery,
  type UpdateDeployment,
  type UpdateStack,
} from '../stack.js';
import { VariableSet, type CreateVariableSet, type SetVariable, type VariableCategory } from '../variable-set.js';
import { Queue, WorkerSummary } from '../worker.js';
import { AccessClient } from './access-client.js';
import { Api } from './api.js';
import { ConfigurationsClient } from './configurations-client.js';
import { IntegrationsClient } from './integrations-client.js';
import { KeysClient } from './keys-client.js';
import { PoliciesClient } from './policies-client.js';
import { runEvents } from './run-events.js';
import type { ClientSettings } from './transport.js';

interface DeploymentName {
  stack: string;
  deployment: string;
}

type RunFilter = Pick<RunQuery, 'stack' | 'deployment' | 'driftChecks'> & { status?: RunStatus };

interface VariableName {
  /** The set's id or name. */
  set: string;
  category: VariableCategory;
  key: string;
}

/** The REST API. A refusal is thrown as a `ProblemError`, and a server out of reach as a `ConnectionError`. */
export class StackdClient {
  readonly url: string;
  readonly access: AccessClient;
  readonly configurations: ConfigurationsClient;
  readonly integrations: IntegrationsClient;
  readonly keys: KeysClient;
  readonly policies: PoliciesClient;
  readonly #api: Api;

  constructor(settings: ClientSettings) {
    this.url = settings.url;
    this.#api = new Api(settings);
    this.access = new AccessClient(this.#api);
    this.configurations = new ConfigurationsClient(this.#api);
    this.integrations = new IntegrationsClient(this.#api);
    this.keys = new KeysClient(this.#api);
    this.policies = new PoliciesClient(this.#api);
  }

  stacks(): AsyncIterable<Stack> {
    return this.#api.pages(Stack, { path: ['stacks'] });
  }

  stack(name: string): Promise<Stack> {
    return this.#api.json(Stack, { path: ['stacks', name] });
  }

  createStack(json: CreateStack): Promise<Stack> {
    return this.#api.json(Stack, { method: 'POST', path: ['stacks'], json });
  }

  updateStack(name: string, json: UpdateStack): Promise<Stack> {
    return this.#api.json(Stack, { method: 'PATCH', path: ['stacks', name], json });
  }

  /** With everything that it owns. Refused while it has resources. */
  deleteStack(name: string): Promise<DeletedStack> {
    return this.#api.json(DeletedStack, { method: 'DELETE', path: ['stacks', name] });
  }

  /** Changes nothing if the stack is known to come from elsewhere. */
  recordOrigin(name: string, json: StackOrigin): Promise<Stack> {
    return this.#api.json(Stack, { method: 'PUT', path: ['stacks', name, 'origin'], json });
  }

  forgetOrigin(name: string): Promise<Stack> {
    return this.#api.json(Stack, { method: 'DELETE', path: ['stacks', name, 'origin'] });
  }

  upload(stack: string, upload: { archive: Uint8Array; directory: string }): Promise<UploadedConfiguration> {
    const path = ['stacks', stack, 'configurations'];
    const query = { directory: upload.directory };
    return this.#api.json(UploadedConfiguration, { method: 'POST', path, query, gzip: upload.archive });
  }

  startRuns(stack: string, json: StartRuns): Promise<StartedRuns> {
    return this.#api.json(StartedRuns, { method: 'POST', path: ['stacks', stack, 'runs'], json });
  }

  /** Starts a drift check of each deployment, on the configuration that it last applied. */
  checkDrift(stack: string, json: CheckDrift = {}): Promise<StartedRuns> {
    return this.#api.json(StartedRuns, { method: 'POST', path: ['stacks', stack, 'drift-checks'], json });
  }

  runs(stack: string): AsyncIterable<RunSummary> {
    return this.#api.pages(RunSummary, { path: ['stacks', stack, 'runs'] });
  }

  /** Across the stacks that the caller may read. */
  allRuns(query: RunFilter = {}): AsyncIterable<RunSummary> {
    return this.#api.pages(RunSummary, { path: ['runs'], query });
  }

  run(id: string): Promise<Run> {
    return this.#api.json(Run, { path: ['runs', id] });
  }

  approve(id: string, json: RunDecision): Promise<RunSummary> {
    return this.#api.json(RunSummary, { method: 'POST', path: ['runs', id, 'approve'], json });
  }

  discard(id: string, json: RunDecision): Promise<RunSummary> {
    return this.#api.json(RunSummary, { method: 'POST', path: ['runs', id, 'discard'], json });
  }

  cancel(id: string, json: Cancellation): Promise<RunSummary> {
    return this.#api.json(RunSummary, { method: 'POST', path: ['runs', id, 'cancel'], json });
  }

  /** Starts a new run with the configuration and options of one that ended short of its goal. */
  retry(id: string, json: Restart = {}): Promise<RunSummary> {
    return this.#api.json(RunSummary, { method: 'POST', path: ['runs', id, 'retry'], json });
  }

  plan(runId: string, round: number): Promise<RoundPlan> {
    return this.#api.json(RoundPlan, { path: ['runs', runId, 'plan'], query: { round } });
  }

  /** The text of one component's plan, as `show -json` would give it for the bare module. */
  planJson(runId: string, query: PlanJsonQuery): Promise<string> {
    return this.#api.text({ path: ['runs', runId, 'plan-json'], query });
  }

  events(runId: string): AsyncIterable<RunEvent> {
    return runEvents(this.#api, runId);
  }

  /** Follows a run to its end, and gives the plan of each round that is waiting for approval. */
  async *plansToApprove(runId: string): AsyncIterable<RoundPlan> {
    let given = 0;
    for await (const event of this.events(runId)) {
      if (event.type !== 'run') continue;
      // An approval can be withdrawn, and the same round then waits again.
      if (event.status !== 'awaiting_approval') given = 0;
      if (event.status !== 'awaiting_approval' || event.round === given) continue;
      // Events are replayed from the start of the run, so this wait may be over.
      const { status, rounds } = await this.run(runId);
      if (status !== 'awaiting_approval' || rounds !== event.round) continue;
      given = event.round;
      yield this.plan(runId, event.round);
    }
  }

  jobs(runId: string, query: Pick<JobQuery, 'status'> = {}): AsyncIterable<Job> {
    return this.#api.pages(Job, { path: ['runs', runId, 'jobs'], query });
  }

  log(jobId: string): Promise<string> {
    return this.#api.text({ path: ['jobs', jobId, 'log'] });
  }

  debugLog(jobId: string): Promise<string> {
    return this.#api.text({ path: ['jobs', jobId, 'debug-log'] });
  }

  workers(): AsyncIterable<WorkerSummary> {
    return this.#api.pages(WorkerSummary, { path: ['workers'] });
  }

  queues(): AsyncIterable<Queue> {
    return this.#api.pages(Queue, { path: ['queues'] });
  }

  deployments(stack: string): AsyncIterable<Deployment> {
    return this.#api.pages(Deployment, { path: ['stacks', stack, 'deployments'] });
  }

  deployment(name: DeploymentName): Promise<Deployment> {
    return this.#api.json(Deployment, { path: inDeployment(name) });
  }

  /** With its runs and states. Refused while it has resources. */
  async deleteDeployment(name: DeploymentName): Promise<void> {
    await this.#api.text({ method: 'DELETE', path: inDeployment(name) });
  }

  rollbackTarget(name: DeploymentName): Promise<RollbackTarget> {
    return this.#api.json(RollbackTarget, { path: inDeployment(name, 'rollback') });
  }

  /** Starts a run that applies the configuration that was applied before the current one. */
  rollBack(name: DeploymentName, json: Restart = {}): Promise<RunSummary> {
    return this.#api.json(RunSummary, { method: 'POST', path: inDeployment(name, 'rollback'), json });
  }

  /** Creates the deployment if it has had no run yet. */
  updateDeployment(name: DeploymentName, json: UpdateDeployment): Promise<Deployment> {
    return this.#api.json(Deployment, { method: 'PATCH', path: inDeployment(name), json });
  }

  lock(name: DeploymentName, json: LockDeployment): Promise<Deployment> {
    return this.#api.json(Deployment, { method: 'PUT', path: inDeployment(name, 'lock'), json });
  }

  unlock(name: DeploymentName, query: UnlockQuery = {}): Promise<Deployment> {
    return this.#api.json(Deployment, { method: 'DELETE', path: inDeployment(name, 'lock'), query });
  }

  renameDeployment(name: DeploymentName, json: RenameDeployment): Promise<RenamedDeployment> {
    return this.#api.json(RenamedDeployment, { method: 'POST', path: inDeployment(name, 'rename'), json });
  }

  /** Ends the deployment's hold. */
  resume(name: DeploymentName, json: ResumeDeployment): Promise<Deployment> {
    return this.#api.json(Deployment, { method: 'POST', path: inDeployment(name, 'resume'), json });
  }

  /** Numbers come as lossless-json's `LosslessNumber`. */
  async outputs(
    name: DeploymentName,
    { secrets = true, only }: { secrets?: boolean; only?: string } = {},
  ): Promise<Outputs> {
    const query = { ...(!secrets && { secrets: 'false' }), ...(only !== undefined && { name: only }) };
    return Outputs.parse(parseLosslessly(await this.#api.text({ path: inDeployment(name, 'outputs'), query })));
  }

  resources(name: DeploymentName, component?: string): AsyncIterable<StoredResource> {
    // The server opens a state anew for each page, so large pages are cheaper.
    return this.#api.pages(StoredResource, { path: inDeployment(name, 'resources'), query: { component, limit: 500 } });
  }

  /** The text of a plain Terraform state file. */
  state(name: DeploymentName, query: StateQuery): Promise<string> {
    return this.#api.text({ path: inDeployment(name, 'state'), query });
  }

  /** Starts the run that upgrades the state and stores it. */
  pushState(name: DeploymentName, json: PushState): Promise<RunSummary> {
    return this.#api.json(RunSummary, { method: 'POST', path: inDeployment(name, 'state'), json });
  }

  stateVersions(name: DeploymentName, component?: string): AsyncIterable<StateVersion> {
    return this.#api.pages(StateVersion, { path: inDeployment(name, 'state-versions'), query: { component } });
  }

  restoreState(name: DeploymentName, id: string): Promise<StateVersion> {
    return this.#api.json(StateVersion, { method: 'POST', path: inDeployment(name, 'state-versions', id, 'restore') });
  }

  variableSets(): AsyncIterable<VariableSet> {
    return this.#api.pages(VariableSet, { path: ['variable-sets'] });
  }

  createVariableSet(json: CreateVariableSet): Promise<VariableSet> {
    return this.#api.json(VariableSet, { method: 'POST', path: ['variable-sets'], json });
  }

  async deleteVariableSet(set: string): Promise<void> {
    await this.#api.text({ method: 'DELETE', path: ['variable-sets', set] });
  }

  async setVariable(name: VariableName, json: SetVariable): Promise<void> {
    await this.#api.text({ method: 'PUT', path: variablePath(name), json });
  }

  async unsetVariable(name: VariableName, { forApply = false } = {}): Promise<void> {
    await this.#api.text({ method: 'DELETE', path: variablePath(name), query: forApply ? { forApply: 'true' } : {} });
  }
}

function inDeployment({ stack, deployment }: DeploymentName, ...rest: string[]): string[] {
  return ['stacks', stack, 'deployments', deployment, ...rest];
}

function variablePath({ set, category, key }: VariableName): string[] {
  return ['variable-sets', set, 'variables', category, key];
}
