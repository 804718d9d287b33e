import type { Logger } from 'pino';
import type { Assignment, Ephemeral, JobResult, PolicyResult, UsedProvider } from '#contracts';
import type { Engine, JobNetwork, ProcessContext, Schemas, StopSignals, Transcript } from '#engine';
import type { ProvidedProvider, ServedProvider } from '#providers';
import type { State } from '#tfstate';
import type { JobPrograms, Slot } from '../admission/capacity.js';
import type { ScratchSpace } from '../disk/scratch-space.js';
import type { JobDirectory } from '../job-directory/job-directory.js';
import type { UploadStamps } from '../job-directory/upload-stamps.js';
import type { JobApi } from '../server/job-api.js';

/** A claimed job with an empty directory. */
export interface Job {
  readonly assignment: Assignment;
  readonly api: JobApi;
  readonly directory: JobDirectory;
  readonly scratch: ScratchSpace;
  /** Undefined if the job shares the worker's network. */
  readonly network: JobNetwork | undefined;
  readonly transcript: Transcript;
  readonly logger: Logger;
  /** Aborted when the job is to stop. */
  readonly signal: AbortSignal;
  readonly stop: StopSignals;
  readonly slot: Slot;
  /** Waits until the worker has the memory for a job with these programs. */
  readonly reserveMemory: (programs: JobPrograms) => Promise<void>;
}

/** A job whose directory has its sources, root module and providers. Disposing of it disposes of the engine. */
export interface PreparedJob extends Job, Disposable {
  readonly engine: Engine;
  readonly providers: UsedProvider[];
  /** Its providers in the store, and those of them whose schemas are at hand. */
  readonly packages: { provided: ProvidedProvider[]; described: ServedProvider[] };
  /** The addresses of the providers that the gateway serves. */
  readonly served: string[];
  /** The schemas of all its providers. */
  readonly schemas: Schemas;
  /** Undefined if the next job cannot reuse the upload. */
  readonly uploadStamps: UploadStamps | undefined;
}

export type Prepare = (options?: PrepareOptions) => Promise<PreparedJob>;

/** Does what the task asks for with a plan's JSON. Gives undefined if it asks for nothing. */
export interface Inspector {
  inspectPlan(job: PreparedJob, planFile: Uint8Array): Promise<PolicyResult[] | undefined>;
  inspectForgetting(job: Job, state: State | undefined): Promise<PolicyResult[] | undefined>;
}

export interface PrepareOptions {
  /** The state that the engine will be given. */
  state?: State;
  /** For an apply: the providers that the gateway served to its plan, whatever this worker's setting. */
  served?: string[];
}

type WithoutCommonFields<Result> = Result extends unknown ? Omit<Result, 'diagnostics' | 'providers'> : never;

/** A result, without the fields that `ClaimedJob` adds. */
export type Outcome = WithoutCommonFields<JobResult>;

/** A plan can be repeated. To lose one apply is better than to lose the worker, and with it all of them. */
const OOM_SCORES = { other: 1000, apply: 500 };

/** For the context of each of a job's programs, so that its memory counts for the job. */
export function accountingOf({ slot, assignment }: Job): Pick<ProcessContext, 'running' | 'oomScore'> {
  return { running: slot.processes, oomScore: assignment.task.kind === 'apply' ? OOM_SCORES.apply : OOM_SCORES.other };
}

/** Ask just before the engine starts: the lifetime of a token counts from here. */
export async function ephemeralValues({ assignment, api, signal }: Job): Promise<Ephemeral<string> | undefined> {
  return assignment.task.rootModule.ephemeral ? api.ephemeralValues(signal) : undefined;
}
