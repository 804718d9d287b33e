import { accessSync, constants, statSync } from 'node:fs';
import path from 'node:path';

export function searchPath(): string[] {
  return (process.env.PATH ?? '').split(path.delimiter).filter((folder) => path.isAbsolute(folder));
}

/** The absolute path of a program, given by its path or by a name to look up on PATH. */
export function findProgram(program: string): string | undefined {
  const candidates = program.includes(path.sep)
    ? [path.resolve(program)]
    : searchPath().map((folder) => path.join(folder, program));
  return candidates.find(isExecutable);
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
