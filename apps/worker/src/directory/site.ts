import { type JobNetwork, type JobNetworks, type Sandbox, type Site, siteOf } from '#engine';
import type { ProvidedProvider, SocketFolder } from '#providers';
import type { JobDirectory } from './job-directory.js';

/** What is the same for all of a worker's jobs. */
export interface Confinement {
  sandbox: Sandbox | undefined;
  networks: JobNetworks | undefined;
  passEnv: readonly string[];
}

interface Resources {
  providers: readonly ProvidedProvider[];
  network: JobNetwork | undefined;
  sockets?: SocketFolder;
  maxFileBytes?: number;
}

/** Only folders within the job's directory are writable: at its top lies the marker, which the worker trusts. */
export function siteFor(
  { layout, seen, sources, own, scratch }: JobDirectory,
  { providers, network, sockets, maxFileBytes }: Resources,
  { sandbox, passEnv }: Confinement,
): Site {
  const prefix = sandbox?.prefix(
    [
      { kind: 'write', source: sources, at: seen.sources },
      { kind: 'write', source: own, at: seen.own },
      { kind: 'write', source: scratch, at: '/tmp' },
      { kind: 'write', source: scratch, at: '/dev/shm' },
      ...(sockets ? [{ kind: 'write', source: sockets.shared, at: sockets.shared } as const] : []),
      ...providers.map(({ directory }) => ({ kind: 'read', source: directory, at: directory }) as const),
    ],
    seen.layout.root,
    network,
  );
  return siteOf({ layout, inside: seen.layout, sandbox: prefix, maxFileBytes }, passEnv);
}
