import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { onPath, root, run } from './shell.mjs';

export const conda = ['micromamba', 'mamba', 'conda'].find(onPath);

export const pinned = readFileSync(path.join(root, 'scripts/tools.txt'), 'utf8').trim().split(/\s+/);

export function isUpToDate(prefix, packages) {
  return existsSync(markIn(prefix)) && readFileSync(markIn(prefix), 'utf8') === packages.join('\n');
}

/** Adds to an installation that only lacks packages, and replaces any other. `finish` runs before it counts as whole. */
export function install(prefix, packages, finish = () => {}) {
  console.log(`Installing from conda-forge into ${path.relative(root, prefix)}: ${packages.join(' ')}`);
  const present = existsSync(markIn(prefix)) ? readFileSync(markIn(prefix), 'utf8').split('\n') : undefined;
  const onlyAdds = present?.every((each) => packages.includes(each));
  rmSync(onlyAdds ? markIn(prefix) : prefix, { recursive: true, force: true });
  mkdirSync(path.dirname(prefix), { recursive: true });
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  const command = onlyAdds ? ['install', '--freeze-installed'] : ['create'];
  run(conda, [...command, '--yes', '--quiet', ...channel, '--prefix', prefix, ...packages]);
  finish();
  writeFileSync(markIn(prefix), packages.join('\n'));
}

function markIn(prefix) {
  return path.join(prefix, '.installed');
}
