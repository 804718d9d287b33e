import { execFile } from 'node:child_process';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import semver from 'semver';
import type { EngineRelease } from '#contracts';

export type InstalledEngine = EngineRelease & { path: string };

const OLDEST = '1.11.0';

/** `path` may also be a bare name on the PATH. */
export async function identifyEngine(path: string): Promise<InstalledEngine> {
  // Only the plain form names the product: both engines call it `terraform_version` in JSON.
  const [, product, version] = /^(Terraform|OpenTofu) v(\d+\.\d+\.\d+\S*)/m.exec(await versionText(path)) ?? [];
  if (!product || !version) throw new Error(`${path} is neither Terraform nor OpenTofu. Name one of those programs.`);
  if (semver.lt(version, OLDEST)) {
    throw new Error(`${path} is ${product} ${version}, but stackd needs ${OLDEST} or later. Install a newer release.`);
  }
  return {
    name: product === 'Terraform' ? 'terraform' : 'opentofu',
    version,
    path: path.includes('/') ? resolve(path) : path,
  };
}

async function versionText(path: string): Promise<string> {
  const env = { PATH: process.env.PATH, CHECKPOINT_DISABLE: '1', TF_CLI_CONFIG_FILE: '/dev/null' };
  try {
    return (await promisify(execFile)(path, ['version'], { env, timeout: 60_000 })).stdout;
  } catch (cause) {
    throw new Error(`Cannot run the engine ${path}. Check that it exists and is executable. (${String(cause)})`, {
      cause,
    });
  }
}
