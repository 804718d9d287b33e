import { posix } from 'node:path';
import { type Diagnostic, hasErrors, ROOT_MODULE } from '#contracts';
import type { Position, Range } from '#hcl';

export interface OriginNote {
  /** The lines are the user's own text. */
  readonly exact?: boolean;
  /** Replaces the engine's message, which would describe generated code. */
  readonly message?: { readonly summary: string; readonly detail: string };
  /** An error here only repeats one that is reported elsewhere. */
  readonly echo?: boolean;
}

export interface Origin extends OriginNote {
  readonly firstLine: number;
  readonly lastLine: number;
  readonly range: Range;
}

/** Maps positions and names in a job's generated files to the user's files. Paths are relative to the root module. */
export interface SourceMap {
  /** Inner origins come before those around them. */
  readonly files: readonly { readonly path: string; readonly origins: readonly Origin[] }[];
  readonly packages: readonly { readonly directory: string; readonly label: string }[];
  /** Generated addresses, and what the user calls them. */
  readonly names: readonly (readonly [string, string])[];
}

const LOCK_FILE = '.terraform.lock.hcl';
const MENTIONED_PLACE = /([^\s"]+\.tf(?:\.json)?):(\d+),(\d+)-(?:\d+,)?\d+/g;
const VALIDATION_RULE = /validation rule at (\S+):(\d+),/;

export function mapDiagnostics(diagnostics: readonly Diagnostic[], sourceMap: SourceMap): Diagnostic[] {
  const mapped = diagnostics.map((diagnostic) => mapDiagnostic(diagnostic, sourceMap));
  const original = mapped.filter(({ echo }) => !echo).map(({ diagnostic }) => diagnostic);
  return hasErrors(original) ? original : mapped.map(({ diagnostic }) => diagnostic);
}

function mapDiagnostic(diagnostic: Diagnostic, sourceMap: SourceMap): { diagnostic: Diagnostic; echo?: boolean } {
  const reported = failedRule(diagnostic, sourceMap) ?? diagnostic.range;
  const { range, origin } = reported ? locate(reported, sourceMap) : {};
  const { summary, detail } = origin?.message ?? diagnostic;
  const resource = diagnostic.resource && { resource: renamed(diagnostic.resource, sourceMap) };
  return {
    diagnostic: {
      ...diagnostic,
      ...resource,
      summary: reword(summary, sourceMap),
      detail: reword(detail, sourceMap),
      range,
    },
    echo: origin?.echo,
  };
}

/** The engines blame the caller for a failed validation. For a stack's variable, the rule is the better place. */
function failedRule({ detail }: Diagnostic, { files }: SourceMap): Range | undefined {
  const [, filename, line] = VALIDATION_RULE.exec(detail) ?? [];
  if (filename === undefined || !files.some(({ path }) => path === filename)) return undefined;
  const position = { line: Number(line), column: 1 };
  return { filename, start: position, end: position };
}

export function locate(range: Range, sourceMap: SourceMap): { range?: Range; origin?: Origin } {
  const filename = posix.normalize(range.filename);
  // The stack's lock file and the operator's are named as the user knows them.
  if (filename === LOCK_FILE || posix.isAbsolute(filename)) return { range };
  const generated = sourceMap.files.find(({ path }) => path === filename);
  if (!generated) return { range: { ...range, filename: userFilename(filename, sourceMap) } };

  const origin = generated.origins.find(
    ({ firstLine, lastLine }) => firstLine <= range.start.line && range.start.line <= lastLine,
  );
  if (!origin?.exact || range.end.line > origin.lastLine) return { range: origin?.range, origin };
  return { range: { ...origin.range, start: shift(range.start, origin), end: shift(range.end, origin) }, origin };
}

function shift({ line, column }: Position, { firstLine, range: { start } }: Origin): Position {
  return { line: line - firstLine + start.line, column: line === firstLine ? column + start.column - 1 : column };
}

export function userFilename(filename: string, { packages }: SourceMap): string {
  const home = packages.find(({ directory }) => filename.startsWith(`${directory}/`));
  return home ? `${home.label}/${filename.slice(home.directory.length)}` : posix.join(ROOT_MODULE.folder, filename);
}

function reword(text: string, sourceMap: SourceMap): string {
  const placed = text.replaceAll(MENTIONED_PLACE, (_, filename: string, line: string, column: string) => {
    const position = { line: Number(line), column: Number(column) };
    const { range } = locate({ filename, start: position, end: position }, sourceMap);
    return range ? `${range.filename}:${range.start.line}` : 'the stack';
  });
  return renamed(placed, sourceMap)
    .replaceAll(`module.${ROOT_MODULE.call}.`, '')
    .replaceAll(`module.${ROOT_MODULE.call}`, 'the component');
}

function renamed(text: string, { names }: SourceMap): string {
  return names.reduce((result, [generated, name]) => result.replaceAll(generated, () => name), text);
}
