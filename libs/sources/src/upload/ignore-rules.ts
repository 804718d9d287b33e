import { existsSync, lstatSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { PLAN_JSON_SUFFIX, ProblemError } from '#contracts';
import { isUtf8Text, notUtf8 } from '#hcl';

/** No rule brings these back. */
const NEVER_UPLOADED = new Set(['.git', '.terraform', '.stackd']);

/** Local states, plans as JSON, and the dangling links that Emacs uses as locks. */
const DEFAULT_RULES = [
  '*.tfstate',
  '*.tfstate*.backup',
  '.*.tfstate.lock.info',
  'terraform.tfstate.d/',
  `*${PLAN_JSON_SUFFIX}`,
  '.#*',
];

const WILDCARDS: Record<string, string> = { '**/': '(?:.*/)?', '**': '.*', '*': '[^/]*', '?': '[^/]' };

interface Rule {
  /** The folder of the rule's file, with a final slash. */
  readonly base: string;
  readonly pattern: RegExp;
  readonly negated: boolean;
}

/**
 * Terraform's `.terraformignore`. It differs from `.gitignore` in two ways: only a leading slash anchors a pattern,
 * and a later `!` rule can bring back a file inside an excluded folder. Paths are absolute.
 */
export class IgnoreRules {
  readonly #rules: readonly Rule[];
  readonly #lastNegation: number;
  readonly #stackFolder: string;

  private constructor(rules: readonly Rule[], stackFolder: string) {
    this.#rules = rules;
    this.#lastNegation = rules.findLastIndex(({ negated }) => negated);
    this.#stackFolder = stackFolder;
  }

  /** Reads the files in the stack's folder and in those above it, outermost first. */
  static load(stackFolder: string, foldersAbove: readonly string[]): IgnoreRules {
    const outer = foldersAbove
      .map(rulesIn)
      // A file that leaves out the whole stack was written for some other upload.
      .filter((rules) => !new IgnoreRules(rules, '/').excludesAllIn(stackFolder));
    const defaults = DEFAULT_RULES.map((line) => parseRule(line, '/'));
    return new IgnoreRules([...defaults, ...outer.flat(), ...rulesIn(stackFolder)], stackFolder);
  }

  excludesFile(file: string): boolean {
    return this.#excludingRule(file, false) >= 0;
  }

  excludesFolder(folder: string): boolean {
    return this.#excludingRule(folder, true) >= 0;
  }

  excludesAllIn(folder: string): boolean {
    return this.#excludingRule(folder, true) > this.#lastNegation;
  }

  /** The position of the rule that excludes the path or a folder around it, or -1. */
  #excludingRule(target: string, isFolder: boolean): number {
    if (target === '/' || `${this.#stackFolder}/`.startsWith(`${target}/`)) return -1;
    if (NEVER_UPLOADED.has(path.basename(target))) return Infinity;

    const own = this.#rules.findLastIndex(({ base, pattern }) => {
      const relative = target.slice(base.length);
      return target.startsWith(base) && (pattern.test(relative) || (isFolder && pattern.test(`${relative}/`)));
    });
    const inherited = this.#excludingRule(path.dirname(target), true);
    if (inherited >= own) return inherited;
    return this.#rules[own]?.negated ? -1 : own;
  }
}

function rulesIn(folder: string): Rule[] {
  const file = path.join(folder, '.terraformignore');
  if (!lstatSync(file, { throwIfNoEntry: false })) return [];
  if (!existsSync(file))
    throw new ProblemError('invalid_configuration', `${file} is a broken link. Replace it with a copy.`);
  const bytes = readFileSync(file);
  if (!isUtf8Text(bytes)) throw new ProblemError('invalid_configuration', notUtf8(file));
  return new TextDecoder()
    .decode(bytes)
    .split(/[\r\n]/)
    .map((line) => line.trim())
    .filter((line) => line !== '' && !line.startsWith('#'))
    .map((line) => parseRule(line, path.join(folder, '/')));
}

function parseRule(line: string, base: string): Rule {
  const negated = line.startsWith('!');
  const glob = line.slice(negated ? 1 : 0).replace(/\/$/, '/**');
  const source = (glob.startsWith('/') ? glob.slice(1) : `**/${glob}`).replace(
    /\*\*\/?|\/\*$|[*?]|\[[^\]]+\]|\\?[^]/g,
    (token) => WILDCARDS[token] ?? translate(token),
  );
  try {
    return { base, negated, pattern: new RegExp(`^${source}$`, 's') };
  } catch {
    throw new ProblemError(
      'invalid_configuration',
      `The rule ${JSON.stringify(line)} in ${base}.terraformignore is no valid pattern. Check its brackets.`,
    );
  }
}

function translate(token: string): string {
  // `folder/*` means what is in the folder, not the folder itself.
  if (token === '/*') return '/[^/]+';
  if (token.length > 2) return token.replace(/^\[!/, '[^');
  return token.slice(-1).replace(/[$()*+.?[\\\]^{|}]/, '\\$&');
}
