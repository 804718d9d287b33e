import { mkdir } from 'node:fs/promises';
import type { Logger } from 'pino';
import { type JobNetwork, JobNetworks, type ProcessContext, processContextOf, Sandbox } from '#engine';
import { withoutPort } from '#network';
import type { ProvidedProvider, SocketFolder } from '#providers';
import type { JobDirectory } from '../job-directory/job-directory.js';
import type { WorkerSettings } from '../settings.js';
import type { InstalledEngines } from './installed-engines.js';

interface JobResources extends Pick<ProcessContext, 'maxFileBytes' | 'running' | 'oomScore'> {
  providers: readonly ProvidedProvider[];
  network: JobNetwork | 'none' | undefined;
  /** A further program to show, by its path. */
  program?: string;
  sockets?: SocketFolder;
}

/** The sandbox, networks and environment that confine the programs of all jobs. */
export class Isolation implements Disposable {
  private constructor(
    private readonly sandbox: Sandbox | undefined,
    private readonly networks: JobNetworks | undefined,
    private readonly passEnv: readonly string[],
  ) {}

  static async open(
    this: void,
    settings: WorkerSettings,
    engines: InstalledEngines,
    logger: Logger,
  ): Promise<Isolation> {
    const sandbox = await openSandbox(settings, engines);
    return new Isolation(sandbox, await openNetworks(settings, sandbox, logger), settings.passEnv);
  }

  /** Undefined if jobs share the worker's network. */
  async leaseNetwork(runId?: string): Promise<JobNetwork | undefined> {
    return this.networks?.lease(runId);
  }

  /** Only subfolders of the job's directory are writable, because the worker trusts the marker file at its top. */
  contextFor(
    { layout, seen, sources, own, scratch }: JobDirectory,
    { providers, network, program, sockets, ...rest }: JobResources,
  ): ProcessContext {
    const prefix = this.sandbox?.prefix(
      [
        { kind: 'write', source: sources, at: seen.sources },
        { kind: 'write', source: own, at: seen.own },
        { kind: 'write', source: scratch, at: '/tmp' },
        { kind: 'write', source: scratch, at: '/dev/shm' },
        ...(sockets ? [{ kind: 'write', source: sockets.shared, at: sockets.shared } as const] : []),
        ...(program ? [{ kind: 'read', source: program, at: program } as const] : []),
        ...providers.map(({ directory }) => ({ kind: 'read', source: directory, at: directory }) as const),
      ],
      seen.layout.root,
      network,
    );
    return processContextOf({ layout, inside: seen.layout, sandbox: prefix, ...rest }, this.passEnv);
  }

  [Symbol.dispose](): void {
    this.networks?.[Symbol.dispose]();
  }
}

async function openSandbox(settings: WorkerSettings, engines: InstalledEngines): Promise<Sandbox | undefined> {
  const { sandbox, sandboxPaths, dataDir, workDir, hiddenPaths } = settings;
  if (sandbox === 'off') return undefined;
  // Only a folder that exists can be covered.
  for (const folder of [dataDir, workDir]) await mkdir(folder, { recursive: true, mode: 0o700 });
  const hidden = [dataDir, workDir, ...hiddenPaths];
  return Sandbox.open({ engines: engines.paths, exposed: sandboxPaths, hidden });
}

async function openNetworks(
  { sandboxNetwork, network: rules, allowLoopback, closedPort }: WorkerSettings,
  sandbox: Sandbox | undefined,
  logger: Logger,
): Promise<JobNetworks | undefined> {
  if (!sandbox || sandboxNetwork === 'host') {
    if (rules.deny.length > 0) logger.warn("Jobs share the worker's network, so --deny-network does not hold for them");
    return undefined;
  }
  const onError = (err: unknown): void => logger.warn({ err }, "Could not update a running job's network");
  return JobNetworks.open(sandbox, { rules: withoutPort(rules, closedPort), allowLoopback, onError });
}
