import type { EngineRelease } from '#contracts';
import { findProgram, identifyEngine, type InstalledEngine } from '#engine';
import { messageWithCauses } from '../message-with-causes.js';
import { SetupError } from './setup-error.js';

export const NO_ENGINE = 'Put terraform or tofu (1.11 or later) on PATH, or name one with --engine (STACKD_ENGINE).';

/**
 * The named engines, which must all be usable, or else the usable ones on PATH.
 * `skip` is called with the reason for each unusable one on PATH.
 */
export async function findEngines(
  named: string[] | undefined,
  skip: (reason: string) => void,
): Promise<InstalledEngine[]> {
  if (named) return Promise.all(named.map(namedEngine));
  const onPath = ['terraform', 'tofu'].map(findProgram).filter((found) => found !== undefined);
  const engines = onPath.map((program) => identifyEngine(program).catch((error: Error) => skip(error.message)));
  return (await Promise.all(engines)).filter((engine) => engine !== undefined);
}

export function titleOf({ name, version }: EngineRelease): string {
  return `${name === 'terraform' ? 'Terraform' : 'OpenTofu'} ${version}`;
}

async function namedEngine(name: string): Promise<InstalledEngine> {
  const program = findProgram(name === 'opentofu' ? 'tofu' : name);
  try {
    if (!program)
      throw new Error(`There is no program "${name}". Give the path of terraform or tofu, or put it on PATH.`);
    return await identifyEngine(program);
  } catch (error) {
    throw new SetupError(`--engine (STACKD_ENGINE): ${messageWithCauses(error)}`);
  }
}
