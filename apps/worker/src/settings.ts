import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { z } from 'zod';
import { Name } from '#contracts';
import { NetworkRules } from '#network';
import { SourceCredentials } from '#sources';

const Path = z.string().min(1);
const ExistingPath = Path.refine(existsSync, { error: ({ input }) => `there is no ${String(input)}` });
const Switch = z.enum(['on', 'off'], 'must be on or off');
const Seconds = z.coerce.number().min(0).max(86_400);

const PassedVariable = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, 'must be the name of an environment variable')
  .refine((name) => !name.startsWith('STACKD_'), "must not be one of stackd's own settings");

export const WorkerSettings = z.object({
  serverUrl: z.url({ protocol: /^https?$/ }),
  workerToken: z.string().min(1),
  pool: Name.default('default'),
  name: z.string().min(1).default(hostname),
  /** Paths of `terraform` and `tofu` programs. */
  engines: z.array(Path).min(1),
  /** The program that evaluates policies: a path, or a name on PATH. It is looked for when a job needs it. */
  opa: Path.default('opa'),
  /** Holds the provider store, and states that wait for the server. */
  dataDir: Path,
  /** Holds the jobs' directories. Jobs must see it at one path on the worker that plans and the one that applies. */
  workDir: Path,
  sandbox: Switch.default('on'),
  /** Where the sandbox shows the work directory, if not at its own path. Only with the sandbox on. */
  sandboxWorkDir: Path.optional(),
  /** Further paths that the sandbox shows, read-only. */
  sandboxPaths: z.array(ExistingPath).default([]),
  /** Folders that the sandbox never shows, besides the data and work directories. */
  hiddenPaths: z.array(Path).default([]),
  /** Jobs in the sandbox are isolated unless it is `host`. */
  sandboxNetwork: z.enum(['isolated', 'host'], 'must be isolated or host').optional(),
  network: NetworkRules.prefault({}),
  /** Whether isolated jobs reach the worker's loopback. */
  allowLoopback: z.boolean().default(false),
  /** A port on it that stays closed: that of the database of `stackd dev`. */
  closedPort: z.number().optional(),
  gateway: Switch.default('on'),
  providerMirror: Path.optional(),
  /** The operator's dependency lock file. */
  lockFile: Path.optional(),
  /** For provider registries. Only the worker's own downloads use them. */
  registryCredentials: SourceCredentials.default({}),
  /** How long the store keeps a provider that no job uses. */
  providerRetentionDays: z.coerce.number().int().min(1).max(36_500).default(30),
  /** What one job may keep on disk. */
  scratchMegabytes: z.coerce.number().int().min(1).default(10_240),
  /** A fixed number of jobs at a time. Without it, jobs are admitted by load. */
  concurrency: z.coerce.number().int().min(1).optional(),
  /** Further environment variables that engines may see. */
  passEnv: z.array(PassedVariable).default([]),
  logLevel: z.enum(['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent']).default('info'),
  /** How long a closing worker lets its jobs run before it interrupts them. */
  drainSeconds: Seconds.default(300),
  /** How long an interrupted engine has before it is killed. */
  interruptGraceSeconds: Seconds.default(300),
});
export type WorkerSettings = z.infer<typeof WorkerSettings>;
