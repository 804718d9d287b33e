import { posix } from 'node:path';

/** Whether a changed file can change a stack that is made of these folders and files of the repository. */
export function touches(file: string, paths: readonly string[]): boolean {
  const rulesIn = posix.basename(file) === '.terraformignore' ? posix.dirname(file) : undefined;
  // A changed "file" above a path is a submodule or a link on the way to it.
  return paths.some((path) => holds(path, file) || holds(rulesIn ?? file, path));
}

function holds(folder: string, path: string): boolean {
  return folder === '.' || path === folder || path.startsWith(`${folder}/`);
}
