import semver from 'semver';
import { type Diagnostic, EngineName, type EngineRelease } from '#contracts';
import { ENGINE_TITLES } from '#stacks';

export interface EnginePreferences {
  readonly stack: { readonly name: string; readonly engine: string | null };
  /** The engine that last applied the deployment. */
  readonly lastUsed: string | null;
  /** From `.terraform-version`. */
  readonly version?: string;
}

export type EngineChoice =
  | { readonly kind: 'chosen'; readonly engine: EngineRelease; readonly diagnostics: Diagnostic[] }
  | { readonly kind: 'refused'; readonly diagnostics: Diagnostic[] }
  | { readonly kind: 'none' };

export function chooseEngine(
  available: readonly EngineRelease[],
  { stack, lastUsed, version }: EnginePreferences,
): EngineChoice {
  const name =
    stack.engine ?? lastUsed ?? EngineName.options.find((option) => available.some((each) => each.name === option));
  const releases = available
    .filter((each) => each.name === name)
    .toSorted((a, b) => semver.rcompare(a.version, b.version));
  const wanted = version === 'latest' ? undefined : version;
  const asked = releases.find((each) => wanted === undefined || semver.satisfies(each.version, wanted));
  if (asked) return { kind: 'chosen', engine: asked, diagnostics: [] };

  const [newest] = releases;
  if (newest) {
    const detail = `.terraform-version asks for ${wanted}, which no worker has. ${ENGINE_TITLES[newest.name]} ${newest.version} stands in.`;
    return {
      kind: 'chosen',
      engine: newest,
      diagnostics: [{ severity: 'warning', summary: 'Another engine version is used', detail }],
    };
  }
  const [other] = available;
  if (!other || stack.engine || !lastUsed) return { kind: 'none' };
  const detail =
    `This deployment was applied with ${ENGINE_TITLES[lastUsed]}, and the workers have only ${ENGINE_TITLES[other.name]}. ` +
    `Start a worker that has it, or change over with "stackd stack set --stack ${stack.name} --engine ${other.name}".`;
  return { kind: 'refused', diagnostics: [{ severity: 'error', summary: 'The engine would change', detail }] };
}
