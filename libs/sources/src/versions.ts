import compare from 'semver/functions/compare.js';
import parse from 'semver/functions/parse.js';

const CONSTRAINT = /^(=|!=|>=|<=|>|<|~>)?\s*v?(\d+(?:\.\d+){0,2})(-[\w.-]+)?(?:\+[\w.-]+)?$/;

interface Constraint {
  readonly operator: string;
  readonly version: string;
  /** The numbers as written: `~>` lets only the last one grow. */
  readonly numbers: readonly number[];
}

/** Version constraints as Terraform reads them. A version must meet all of them. */
export class VersionConstraints {
  readonly #constraints: readonly Constraint[];

  /** Each text is a list separated by commas. Throws if one is malformed. */
  constructor(texts: readonly string[]) {
    this.#constraints = texts
      .filter((text) => text.trim() !== '')
      .flatMap((text) => text.split(','))
      .map((text) => parseConstraint(text.trim()));
  }

  admits(version: string): boolean {
    const parsed = parse(version);
    if (!parsed) return false;
    return this.#constraints.every(({ operator, version: bound, numbers }) => {
      const order = compare(parsed, bound);
      if (operator === '!=') return order !== 0;
      if (operator === '~>') {
        return order >= 0 && parsed.major === numbers[0] && (numbers.length < 3 || parsed.minor === numbers[1]);
      }
      return operator.includes(order === 0 ? '=' : order < 0 ? '<' : '>');
    });
  }

  /** A pre-release is only ever chosen by name. */
  newestOf(versions: readonly string[]): string | undefined {
    const named = this.#constraints.some(({ operator }) => operator === '=');
    return versions
      .filter((version) => this.admits(version) && (named || parse(version)?.prerelease.length === 0))
      .sort(compare)
      .at(-1);
  }

  /** In the one form that the engines accept in a lock file. */
  toString(): string {
    const texts = this.#constraints
      .toSorted((a, b) => compare(a.version, b.version) || rankOf(a) - rankOf(b))
      .map(({ operator, version, numbers }) => {
        if (operator === '=') return version;
        return `${operator} ${operator === '~>' && numbers.length < 3 ? version.replace(/\.0(?=$|-)/, '') : version}`;
      });
    return [...new Set(texts)].join(', ');
  }
}

function rankOf({ operator, numbers }: Constraint): number {
  const name = operator === '~>' && numbers.length < 3 ? '~> minor' : operator;
  return ['>', '>=', '=', '~>', '~> minor', '<=', '<', '!='].indexOf(name);
}

function parseConstraint(text: string): Constraint {
  const [, operator = '=', digits, prerelease = ''] = CONSTRAINT.exec(text) ?? [];
  const numbers = digits?.split('.').map(Number) ?? [];
  const version = [...numbers, 0, 0].slice(0, 3).join('.') + prerelease;
  if (!parse(version)) {
    throw new Error(`${JSON.stringify(text)} is no version constraint. Write one like "1.2.3", ">= 1.2" or "~> 1.2".`);
  }
  return { operator, version, numbers };
}
