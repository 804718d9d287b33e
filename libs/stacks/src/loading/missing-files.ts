import { posix } from 'node:path';
import { referencesInBody, type Block } from '#hcl';
import { filenameIn } from '../diagnostics.js';
import type { Folder, MissingFile } from '../source-tree.js';
import type { Loader } from './loader.js';

const CAUSES: Record<MissingFile['cause'], string> = {
  'lfs-pointer': "is a Git LFS pointer, not the file's content",
  'broken-link': 'is a link whose target is missing or lies outside the source',
  'empty-submodule': 'is a git submodule that has no address in .gitmodules',
};

const WAYS_OUT: Record<MissingFile['cause'], string> = {
  'lfs-pointer':
    'Run "git lfs pull" before an upload. The server fetches nothing from LFS, so a branch that it follows must hold the file itself.',
  'broken-link': 'Replace it with a copy.',
  'empty-submodule': 'Add it with "git submodule add".',
};

/** What follows `path.module` in a template such as `"${path.module}/files/app.zip"`, up to anything computed. */
const LITERAL_PATH = /^\s*~?\}(\/[^\s"$%\\]*)/;
const NOT_FOR_RUNS = /(^|\/)(\.|(docs?|examples?|tests?)\/)/;

/** Reports the files without content that the module or stack in this folder may need. `pattern` fits its own files. */
export function refuseMissingFiles(folder: Folder, pattern: RegExp, blocks: readonly Block[], loader: Loader): void {
  const details = folder.package ? missingInPackage(folder, pattern, blocks, loader) : missingInUpload(folder, loader);
  for (const detail of details) loader.report.add({ severity: 'error', summary: 'File without content', detail });
}

/** The author of an upload can fix or ignore any file, so each one counts. */
function missingInUpload(folder: Folder, { files }: Loader): string[] {
  return files
    .missing(folder)
    .map(
      ({ path, cause }) =>
        `${path} ${CAUSES[cause]}. ${WAYS_OUT[cause]} If no module reads it, list it in .terraformignore.`,
    );
}

/**
 * A package is somebody else's, so only its configuration files count, and those that its blocks name. The others have
 * placeholders, which fail if they are read after all.
 */
function missingInPackage(folder: Folder, pattern: RegExp, blocks: readonly Block[], { files }: Loader): string[] {
  const root = { ...folder, path: '.' };
  const missing = files.missing(root);
  if (missing.length === 0) return [];

  const named = pathsNamedIn(blocks);
  const isNeeded = (path: string): boolean =>
    (/^[^./][^/]*$/.test(path) && pattern.test(path)) || named.some((start) => reaches(start, path));
  return missing
    .filter(({ path }) => isNeeded(posix.relative(`/${folder.path}`, `/${path}`)))
    .map(
      ({ path, cause }) =>
        `${filenameIn(root, path)} ${CAUSES[cause]}. Use a version or an archive of the module that holds the file itself, or copy the module into the stack.`,
    );
}

/** How each path that is built on `path.module` starts, relative to the module. Empty if it could be any of its files. */
function pathsNamedIn(blocks: readonly Block[]): string[] {
  return blocks
    .flatMap(({ body }) => referencesInBody(body))
    .flatMap(({ root, steps: [step] }) => (root.name === 'path' && step?.name === 'module' ? [step.node] : []))
    .map(({ source, end }) => LITERAL_PATH.exec(source.text.slice(end))?.[1] ?? '/')
    .map((path) => posix.join('.', path).replace(/^\.\/?$/, ''));
}

function reaches(start: string, path: string): boolean {
  if (start === '') return !NOT_FOR_RUNS.test(path);
  return path.startsWith(start) || start.startsWith(`${path}/`);
}
