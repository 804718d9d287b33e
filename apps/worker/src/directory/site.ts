import { type Sandbox, type Site, siteOf } from '#engine';
import type { JobDirectory } from './job-directory.js';

/** Only folders within the job's directory are writable: at its top lies the marker, which the worker trusts. */
export function siteFor(
  { layout, seen, sources, own, scratch }: JobDirectory,
  packages: readonly string[],
  { sandbox, passEnv }: { sandbox: Sandbox | undefined; passEnv: readonly string[] },
): Site {
  const prefix = sandbox?.prefix(
    [
      { kind: 'write', source: sources, at: seen.sources },
      { kind: 'write', source: own, at: seen.own },
      { kind: 'write', source: scratch, at: '/tmp' },
      ...packages.map((at) => ({ kind: 'read', source: at, at }) as const),
    ],
    seen.layout.root,
  );
  return siteOf({ layout, inside: seen.layout, sandbox: prefix }, passEnv);
}
