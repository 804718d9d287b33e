import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { onPath, root, run } from './shell.mjs';

export const conda = ['micromamba', 'mamba', 'conda'].find(onPath);

export const pinned = readFileSync(path.join(root, 'scripts/tools.txt'), 'utf8').trim().split(/\s+/);

export function isUpToDate(prefix, packages) {
  return existsSync(markIn(prefix)) && readFileSync(markIn(prefix), 'utf8') === packages.join('\n');
}

/** `finish` runs before the installation counts as whole. */
export function install(prefix, packages, finish = () => {}) {
  console.log(`Installing from conda-forge into ${path.relative(root, prefix)}: ${packages.join(' ')}`);
  rmSync(prefix, { recursive: true, force: true });
  mkdirSync(path.dirname(prefix), { recursive: true });
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  run(conda, ['create', '--yes', '--quiet', ...channel, '--prefix', prefix, ...packages]);
  finish();
  writeFileSync(markIn(prefix), packages.join('\n'));
}

function markIn(prefix) {
  return path.join(prefix, '.installed');
}
