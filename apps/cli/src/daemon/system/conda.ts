import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { findProgram } from '#engine';
import { run, withoutOwnSettings } from './processes.js';

export function findConda(): string | undefined {
  return ['micromamba', 'mamba', 'conda'].map(findProgram).find((found) => found !== undefined);
}

/** An installation cannot be moved into place, since it holds its own path. A marker file shows that it is complete. */
export function isInstalled(prefix: string): boolean {
  return existsSync(markerFile(prefix));
}

export async function installFromCondaForge(conda: string, prefix: string, packages: string[]): Promise<void> {
  await rm(prefix, { recursive: true, force: true });
  await mkdir(path.dirname(prefix), { recursive: true, mode: 0o700 });
  const args = ['create', '--yes', '--quiet', '--override-channels', '--channel', 'conda-forge', '--prefix', prefix];
  await run(conda, [...args, ...packages], { env: withoutOwnSettings(process.env) });
  await writeFile(markerFile(prefix), '');
}

function markerFile(prefix: string): string {
  return path.join(prefix, '.complete');
}
