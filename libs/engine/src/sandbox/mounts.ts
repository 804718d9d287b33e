import { sep } from 'node:path';

/** `at` is a path inside the sandbox, and `source` one outside. */
export type Mount = { kind: 'read' | 'write' | 'link'; at: string; source: string } | { kind: 'empty'; at: string };

const FLAGS = { read: '--ro-bind', write: '--bind', link: '--symlink' };

export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** Bubblewrap's arguments for a file system that has these mounts and nothing else. */
export function mountArguments(mounts: readonly Mount[]): string[] {
  const outermostFirst = [...mounts, ...shieldsFor(mounts)].sort((a, b) => a.at.length - b.at.length);
  const needed = outermostFirst.filter((mount, index) => !isShownAlready(mount, outermostFirst.slice(0, index)));
  const empty = needed.filter(({ kind }) => kind === 'empty').map(({ at }) => at);
  return [
    ...needed.flatMap((mount) =>
      mount.kind === 'empty' ? ['--tmpfs', mount.at] : [FLAGS[mount.kind], mount.source, mount.at],
    ),
    ...[...empty, '/dev', '/'].flatMap((at) => ['--remount-ro', at]),
  ];
}

/** Bubblewrap cannot mount on a link that a visible folder holds, so such a path is left as the folder has it. */
function isShownAlready({ kind, at }: Mount, earlier: readonly Mount[]): boolean {
  const around = earlier.findLast((mount) => isWithin(mount.at, at));
  return kind === 'read' && (around?.kind === 'read' || around?.kind === 'link');
}

/**
 * Bubblewrap makes the folders that lead to a mount, and follows links on the way. Within a writable mount a job could
 * plant such a link for its next command, so those folders are made in an empty mount instead.
 */
function shieldsFor(mounts: readonly Mount[]): Mount[] {
  const shields = mounts
    .filter(({ kind }) => kind === 'write')
    .flatMap(({ at: writable }) =>
      mounts
        .filter(({ at }) => at !== writable && isWithin(writable, at))
        .map(({ at }) => `${writable}${sep}${at.slice(writable.length + 1).split(sep)[0]}`),
    );
  return [...new Set(shields)]
    .filter((shield) => !mounts.some(({ at }) => at === shield))
    .map((at) => ({ kind: 'empty', at }));
}
