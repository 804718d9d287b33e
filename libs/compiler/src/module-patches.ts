import { posix } from 'node:path';
import { parse, stringify } from 'lossless-json';
import { quoteString, rangeOf, type Span, spanInFile, textOf } from '#hcl';
import { filenameIn, type Module, modulesUnder } from '#stacks';
import { type Edit, editedText, isWithin } from './code.js';
import { directoryOf } from './module-tree.js';
import type { Program } from './program.js';

/** Rewrites what would mean something else, or be refused, now that the component's module is not the root module. */
export function patchModules(program: Program, root: Module): void {
  const rootPath = quoteString(directoryOf(program, root.folder));
  for (const module of modulesUnder([root])) {
    const edits = module.rootPaths.map((span) => ({ span, text: rootPath }));
    // The engines allow `import` blocks only in the root module.
    const imports = module === root ? module.imports.map(({ block }) => block) : [];

    for (const file of edits.length + imports.length > 0 ? module.files : []) {
      const isHere = (span: Span): boolean => rangeOf(span).filename === filenameIn(module.folder, file);
      const text = patchedText({ edits: edits.filter(({ span }) => isHere(span)), imports: imports.filter(isHere) });
      if (text !== undefined) program.patchFile(posix.join(directoryOf(program, module.folder), file), text);
    }
  }
}

interface Patch {
  readonly edits: readonly Edit[];
  readonly imports: readonly Span[];
}

/** Undefined if the patch is empty. A file in native syntax keeps its lines. */
function patchedText({ edits, imports }: Patch): string | undefined {
  const first = edits[0]?.span ?? imports[0];
  if (!first) return undefined;
  const { source } = spanInFile(first);
  const whole = { source, start: 0, end: source.text.length };
  if (first.source.verbatim) {
    const kept = edits.filter(({ span }) => !imports.some((block) => isWithin(span, block)));
    return editedText(whole, [...kept, ...imports.map((span) => ({ span, text: textOf(span).replaceAll(/[^\n]/g, '') }))]);
  }
  const escaped = edits.map(({ span, text }) => ({ span: spanInFile(span), text: JSON.stringify(text).slice(1, -1) }));
  const json = editedText(whole, escaped);
  return imports.length > 0 ? withoutImportKey(json) : json;
}

function withoutImportKey(json: string): string {
  const entries = Object.entries(parse(json) as object).filter(([key]) => key !== 'import');
  return stringify(Object.fromEntries(entries), undefined, 2) ?? '{}';
}
