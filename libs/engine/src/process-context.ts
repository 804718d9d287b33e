import { engineEnvironment } from './environment.js';
import type { EngineLayout } from './layout.js';

/** Where and how the programs of one job run: its engine and its providers alike. */
export interface ProcessContext {
  /** The job's paths as the worker sees them. */
  layout: EngineLayout;
  /** The same paths as the programs see them. */
  inside: EngineLayout;
  environment: Record<string, string>;
  /** From `Sandbox.prefix`. */
  sandbox?: readonly string[];
  /** The size to which the programs may grow any one file. */
  maxFileBytes?: number;
  /** Holds the id of each program for as long as it runs. */
  running?: Set<number>;
  /** Up to 1000. The higher it is, the sooner the kernel ends these programs if memory runs out. */
  oomScore?: number;
}

export function processContextOf(
  options: Omit<ProcessContext, 'environment'>,
  passEnv: readonly string[],
): ProcessContext {
  return { ...options, environment: engineEnvironment(options.inside, passEnv) };
}
