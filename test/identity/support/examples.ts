import { cp, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { type accessTo, repository } from '../../support/cli.js';
import { startProcess } from '../../support/process.js';
import { temporaryDirectory } from '../../support/stack-files.js';
import { tools } from '../../support/tools.js';

export type Server = ReturnType<typeof accessTo>;

/** As its README does: the folder's name, shop, becomes the stack's. */
export async function copyExample(name: string) {
  const folder = path.join(temporaryDirectory(), 'shop');
  await cp(path.join(repository, 'examples', name), folder, { recursive: true });
  return folder;
}

export async function edit(file: string, from: string, to: string) {
  const text = await readFile(file, 'utf8');
  if (!text.includes(from)) throw new Error(`${file} does not hold ${from}`);
  await writeFile(file, text.replace(from, to));
}

export function succeeded<Result extends { status: number | null; stdout: string; stderr: string }>(result: Result) {
  if (result.status === 0) return result;
  throw new Error(`Exit status ${result.status}:\n${result.stdout}${result.stderr}`);
}

/** Applies the example's trust folder with plain Terraform, after adding the output of each `stackd trust ARGS`. */
export async function applyTrust(server: Server, folder: string, env: NodeJS.ProcessEnv, ...commands: string[][]) {
  const trust = temporaryDirectory();
  await cp(path.join(folder, 'trust'), trust, { recursive: true });
  for (const [index, args] of commands.entries()) {
    const { stdout } = succeeded(await server.cli(['trust', ...args], { cwd: folder }));
    await writeFile(path.join(trust, `stackd-${index}.tf`), stdout);
  }
  for (const args of [
    ['init', `-plugin-dir=${tools.providerMirror}`],
    ['apply', '-auto-approve'],
  ]) {
    succeeded(await startProcess(tools.terraform, [...args, '-no-color'], { cwd: trust, env }).result());
  }
}
