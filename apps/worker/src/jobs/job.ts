import type { Logger } from 'pino';
import type { Assignment, Ephemeral, JobResult } from '#contracts';
import type { Engine, JobNetwork, Schemas, StopSignals, Transcript } from '#engine';
import type { State } from '#tfstate';
import type { JobDirectory } from '../directory/job-directory.js';
import type { ScratchSpace } from '../disk/scratch-space.js';
import type { Outbox } from '../recovery/outbox.js';
import type { JobApi } from '../server/job-api.js';

/** What the steps of one claimed job work with. */
export interface Job {
  assignment: Assignment;
  api: JobApi;
  directory: JobDirectory;
  scratch: ScratchSpace;
  /** Undefined if the job shares the worker's. */
  network: JobNetwork | undefined;
  transcript: Transcript;
  outbox: Outbox;
  logger: Logger;
  /** Aborted when the job is to stop. */
  signal: AbortSignal;
  stop: StopSignals;
  /** The addresses of the providers that the gateway serves, once the job is prepared. */
  served: string[];
  /** Those of all its providers, once the job is prepared. */
  schemas: Schemas;
  /** Fills the directory with the sources, the root module and its providers, and gives the engine that runs there. */
  prepare(needs?: Needs): Promise<Engine>;
  /** Call it after the last engine command: the next job then starts while this one stores what it found. */
  makeWay(): void;
}

export interface Needs {
  /** The state that the engine will be given. */
  state?: State;
  /** For an apply: the providers that the gateway served to its plan, whatever this worker's setting. */
  served?: string[];
}

type Bare<Result> = Result extends unknown ? Omit<Result, 'diagnostics' | 'providers'> : never;

/** A result, less what the runner adds to every one. */
export type Outcome = Bare<JobResult>;

/** Ask just before the engine starts: the lifetime of a token counts from here. */
export async function ephemeralValues({ assignment, api, signal }: Job): Promise<Ephemeral<string> | undefined> {
  return assignment.task.rootModule.ephemeral ? api.ephemeralValues(signal) : undefined;
}
