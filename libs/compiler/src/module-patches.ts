import { posix } from 'node:path';
import { parse, stringify } from 'lossless-json';
import { quoteString, rangeOf, type Span, spanInFile, textOf } from '#hcl';
import { filenameIn, isIdleProvider, type Module, modulesUnder } from '#stacks';
import { Blocked } from './blocked.js';
import { type Edit, editedText, isWithin } from './code.js';
import type { Facts } from './facts.js';
import { directoryOf } from './module-tree.js';
import type { Program } from './program.js';

/** Rewrites what the engine would refuse in a component's modules, or read otherwise than Stacks does. */
export function patchModules(
  program: Program,
  root: Module,
  { configuration, pinned }: Facts,
  otherEdits: readonly Edit[] = [],
): void {
  const rootPath = quoteString(directoryOf(program, root.folder));
  for (const module of modulesUnder([root])) {
    const edits = [
      ...otherEdits,
      ...module.rootPaths.map((span) => ({ span, text: rootPath })),
      ...module.planTimes.map((span) => ({ span, text: quoteString(pinned.planTime) })),
    ];
    // The engines allow `import` blocks only in the root module.
    const imports = module === root ? module.imports.map(({ block }) => block) : [];

    // The engines would want a package for each of these.
    const entries = [...module.requiredProviders]
      .filter(([, { source }]) => isIdleProvider(source, root, configuration.root))
      .flatMap(([name]) => requirementEntries(module, name));

    for (const file of edits.length + imports.length + entries.length > 0 ? module.files : []) {
      const isHere = (span: Span): boolean => rangeOf(span).filename === filenameIn(module.folder, file);
      const text = patchedText({
        edits: edits.filter(({ span }) => isHere(span)),
        imports: imports.filter(isHere),
        entries: entries.filter(isHere),
      });
      if (text === undefined || program.patchFile(posix.join(directoryOf(program, module.folder), file), text))
        continue;
      const detail = `${filenameIn(module.folder, file)} belongs to two components of one job, a login among them, and reads path.root or terraform.applying, which would need two values. Pass the value in a variable.`;
      const diagnostics = [{ severity: 'error', summary: 'Module is shared with a login component', detail }] as const;
      throw new Blocked({ kind: 'failed', diagnostics });
    }
  }
}

/** There are several if an override file repeats the name. */
function requirementEntries({ blocks }: Module, name: string): Span[] {
  return blocks
    .flatMap(({ type, body }) => (type === 'terraform' ? body.blocks : []))
    .flatMap(({ type, body }) => (type === 'required_providers' ? body.attributes : []))
    .filter((entry) => entry.name === name);
}

interface Patch {
  readonly edits: readonly Edit[];
  /** The blocks and the arguments to take out. */
  readonly imports: readonly Span[];
  readonly entries: readonly Span[];
}

/** Undefined if the patch is empty. A file in native syntax keeps its lines. */
function patchedText({ edits, imports, entries }: Patch): string | undefined {
  const first = edits[0]?.span ?? imports[0] ?? entries[0];
  if (!first) return undefined;
  const { source } = spanInFile(first);
  const whole = { source, start: 0, end: source.text.length };
  if (first.source.verbatim) {
    const kept = edits.filter(({ span }) => !imports.some((block) => isWithin(span, block)));
    return editedText(whole, [
      ...kept,
      ...[...imports, ...entries].map((span) => ({ span, text: textOf(span).replaceAll(/[^\n]/g, '') })),
    ]);
  }
  const escaped = edits.map(({ span, text }) => ({ span: spanInFile(span), text: JSON.stringify(text).slice(1, -1) }));
  const text = entries.map(spanInFile).reduce(withoutProperty, source.text);
  const json = editedText({ ...whole, source: { ...source, text } }, escaped);
  return imports.length > 0 ? withoutImportKey(json) : json;
}

/** Puts spaces in place of a property and its comma, so that all other offsets hold. */
function withoutProperty(json: string, { start, end }: Span): string {
  const after = /^\s*,/.exec(json.slice(end))?.[0].length ?? 0;
  const before = json.slice(0, start).trimEnd();
  const from = after === 0 && before.endsWith(',') ? before.length - 1 : start;
  return json.slice(0, from) + json.slice(from, end + after).replaceAll(/[^\n]/g, ' ') + json.slice(end + after);
}

function withoutImportKey(json: string): string {
  const entries = Object.entries(parse(json) as object).filter(([key]) => key !== 'import');
  return stringify(Object.fromEntries(entries), undefined, 2) ?? '{}';
}
