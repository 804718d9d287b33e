import path from 'node:path';
import { expect } from 'vitest';
import { repository } from './cli.js';
import { startProcess } from './process.js';

/** Runs a strict `tsc` in a folder outside the repository, and fails on any error. */
export async function compileAsUser(cwd: string, ...args: string[]) {
  const modules = path.join(repository, 'node_modules');
  const options = ['--strict', '--skipLibCheck', '--module', 'nodenext', '--target', 'es2023'];
  const types = ['--types', 'node', '--typeRoots', path.join(modules, '@types')];
  const command = [path.join(modules, 'typescript/bin/tsc'), ...options, ...types, ...args];
  const { status, stdout } = await startProcess(process.execPath, command, { cwd }).result();
  expect(status, stdout).toBe(0);
}
