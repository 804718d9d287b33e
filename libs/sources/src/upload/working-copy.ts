import {
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  type Stats,
  statSync,
} from 'node:fs';
import path from 'node:path';
import { ProblemError } from '#contracts';
import { placeholderCause } from '../missing-files.js';
import { IgnoreRules } from './ignore-rules.js';

export interface Child {
  readonly name: string;
  /** Of the target, if it is a link. */
  readonly stats: Stats;
}

/** The files around a stack's folder that an upload may hold. Paths are absolute, and lead through links. */
export class WorkingCopy {
  readonly stackFolder: string;
  readonly ignoreRules: IgnoreRules;
  readonly #repository: string | undefined;

  constructor(directory: string) {
    if (!isFolder(directory)) throw refusal(`There is no folder ${directory}. Name the folder of the stack's files.`);
    this.stackFolder = realpathSync(directory);
    const lineage = ancestorsOf(this.stackFolder);
    this.#repository = lineage.findLast((folder) => existsSync(path.join(folder, '.git')));
    this.ignoreRules = IgnoreRules.load(this.stackFolder, lineage.slice(lineage.indexOf(this.#repository ?? '/'), -1));
  }

  /** The folder that a source leads to from the stack's folder, or undefined if an upload would not have it. */
  locate(source: string): string | undefined {
    const folder = path.resolve(this.stackFolder, source);
    if (!isFolder(folder)) return undefined;
    if (this.#repository !== undefined && !contains(this.#repository, this.highestFolderOf(source))) {
      throw refusal(
        `The source ${JSON.stringify(source)} leaves the git repository at ${this.#repository}. ` +
          'Move the module into the repository, or give it a git or registry address.',
      );
    }
    if (this.ignoreRules.excludesAllIn(folder)) return undefined;
    for (const step of ancestorsOf(folder)) {
      if (!contains(step, this.stackFolder) && lstatSync(step).isSymbolicLink()) this.#checkLink(step);
    }
    return folder;
  }

  /** The highest folder that a normalised source passes through. */
  highestFolderOf(source: string): string {
    return path.resolve(this.stackFolder, ...source.split('/').filter((name) => name === '..'));
  }

  /** The files and folders in a folder that no rule excludes. Sockets and devices are left out. */
  childrenOf(folder: string): Child[] {
    const entries = readdirSync(folder, { withFileTypes: true });
    if (entries.length === 0 && this.#isSubmodule(folder)) throw this.#emptySubmodule(folder);
    return entries.flatMap((entry): Child[] => {
      const child = path.join(folder, entry.name);
      const leadsToFolder = entry.isDirectory() || (entry.isSymbolicLink() && isFolder(child));
      if (leadsToFolder ? this.ignoreRules.excludesAllIn(child) : this.ignoreRules.excludesFile(child)) return [];
      if (entry.isSymbolicLink()) this.#checkLink(child);
      const stats = statSync(child);
      return stats.isFile() || stats.isDirectory() ? [{ name: entry.name, stats }] : [];
    });
  }

  #isSubmodule(folder: string): boolean {
    return ancestorsOf(folder)
      .filter((above) => this.#repository !== undefined && contains(this.#repository, above))
      .some((above) => submodulesOf(above).includes(path.relative(above, folder)));
  }

  #emptySubmodule(folder: string): ProblemError {
    return refusal(
      `The git submodule ${path.relative(this.stackFolder, folder)} is not checked out. ` +
        'Give it an address in .gitmodules and run "git submodule update --init", or list it in .terraformignore.',
    );
  }

  #checkLink(link: string): void {
    const cause = placeholderCause(link, readlinkSync(link));
    if (cause === 'empty-submodule') throw this.#emptySubmodule(link);
    if (cause) {
      throw refusal(
        `The link ${path.relative(this.stackFolder, link)} leads to nothing in the repository. ` +
          'Replace it with a copy, or list it in .terraformignore.',
      );
    }
    const subject = `The link ${path.relative(this.stackFolder, link)} leads to ${readlinkSync(link)}`;
    if (!existsSync(link)) throw refusal(`${subject}, which does not exist. Mend it, or list it in .terraformignore.`);

    const bound = this.#repository ?? ancestorsOf(this.stackFolder).findLast((folder) => contains(folder, link)) ?? '/';
    const target = realpathSync(link);
    if (!contains(bound, target) || path.relative(bound, target).split('/').includes('.git')) {
      throw refusal(
        `${subject}, outside the files of ${bound}. Replace it with a copy, or list it in .terraformignore.`,
      );
    }
  }
}

function refusal(detail: string): ProblemError {
  return new ProblemError('invalid_configuration', detail);
}

function submodulesOf(folder: string): string[] {
  const file = path.join(folder, '.gitmodules');
  const text = existsSync(file) && statSync(file).isFile() ? readFileSync(file, 'utf8') : '';
  return [...text.matchAll(/^[ \t]*path[ \t]*=(.*)/gm)].map(([, value = '']) => value.trim().replace(/^"(.*)"$/, '$1'));
}

function isFolder(target: string): boolean {
  return existsSync(target) && statSync(target).isDirectory();
}

export function contains(folder: string, target: string): boolean {
  return target === folder || target.startsWith(path.join(folder, '/'));
}

/** Every folder from the file system's root down to this one. */
function ancestorsOf(folder: string): string[] {
  const parent = path.dirname(folder);
  return parent === folder ? [folder] : [...ancestorsOf(parent), folder];
}
