import { posix } from 'node:path';
import { parse, stringify } from 'lossless-json';
import { ROOT_MODULE } from '#contracts';
import { type Block, type Expression, textOf } from '#hcl';
import { filenameIn, type Module } from '#stacks';
import { attributed, code, type Code, editedText, lines, objectCode, quoted, tupleCode } from './code.js';
import { directoryOf } from './module-tree.js';
import type { Program } from './program.js';

/** The engines allow `import` blocks only in the root module, so they are taken out of the component's files. */
export function removeImports(program: Program, module: Module, texts: ReadonlyMap<string, string>): void {
  const directory = directoryOf(program, module.folder);
  for (const file of new Set(module.imports.map((each) => each.file))) {
    const blocks = module.imports.filter((each) => each.file === file).map(({ block }) => block);
    const source = blocks[0]?.source;
    const text = source?.verbatim
      ? editedText(
          { source, start: 0, end: source.text.length },
          blocks.map((block) => ({ span: block, text: textOf(block).replaceAll(/[^\n]/g, '') })),
        )
      : withoutImportKey(texts.get(filenameIn(module.folder, file)) ?? '{}');
    program.patchFile(posix.join(directory, file), text);
  }
}

function withoutImportKey(json: string): string {
  const entries = Object.entries(parse(json) as object).filter(([key]) => key !== 'import');
  return stringify(Object.fromEntries(entries), undefined, 2) ?? '{}';
}

/** Repeats each `import` block in the root module. Its expressions stay in the module, and come out through an output. */
export function liftImports(program: Program, module: Module): void {
  if (module.imports.length === 0) return;
  const outputs = module.imports.map(({ block }, index) => liftImport(program, block, index));
  program.addFile(posix.join(directoryOf(program, module.folder), 'stackd_imports.tf'), lines(outputs));
}

function liftImport(program: Program, { header, body }: Block, index: number): Code {
  const argument = (name: string): Expression | undefined => body.attributes.find((each) => each.name === name)?.value;
  const [to, forEach] = [argument('to'), argument('for_each')];
  const output = `${ROOT_MODULE.ownOutputPrefix}import_${index}`;
  const keys = to ? computedKeys(to) : [];
  const identifiers = body.attributes.filter(({ name }) => name === 'id' || name === 'identity');

  const target =
    to &&
    editedText(
      to,
      keys.map((span, position) => ({ span, text: `each.value.keys[${position}]` })),
    );
  const settings = [
    `for_each = module.${ROOT_MODULE.call}.${output}`,
    target ? `to = module.${ROOT_MODULE.call}.${target}` : '',
    ...identifiers.map((each) => attributed(each.value, `${each.name} = each.value.${each.name}`)),
  ];
  program.addBlock(attributed(header, code`import {\n${lines(settings)}}`));

  const entry = objectCode([
    ['keys', tupleCode(keys.map((key) => quoted(key)))],
    ...identifiers.map(({ name, value }) => [name, quoted(value)] as const),
  ]);
  const value = forEach
    ? code`[for each in [for key, value in ${quoted(forEach)} : { key = key, value = value }] : ${entry}]`
    : code`[${entry}]`;
  return attributed(header, code`output "${output}" {\nvalue = ${value}\n}`);
}

function computedKeys(to: Expression): Expression[] {
  if (to.kind === 'attribute') return computedKeys(to.target);
  return to.kind === 'index' ? [...computedKeys(to.target), to.key] : [];
}
