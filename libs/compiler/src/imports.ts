import { posix } from 'node:path';
import { ROOT_MODULE } from '#contracts';
import type { Block, Expression } from '#hcl';
import type { Module } from '#stacks';
import { attributed, code, type Code, editedText, isWithin, lines, objectCode, quoted, tupleCode } from './code.js';
import { directoryOf } from './module-tree.js';
import type { Program } from './program.js';

/** Repeats each `import` block in the root module. Its expressions stay in the module, and come out through an output. */
export function liftImports(program: Program, module: Module): void {
  if (module.imports.length === 0) return;
  const outputs = module.imports.map(({ block }, index) => liftImport(program, module, block, index));
  program.addFile(posix.join(directoryOf(program, module.folder), 'stackd_imports.tf'), lines(outputs));
}

function liftImport(program: Program, module: Module, { header, body }: Block, index: number): Code {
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

  const copied = (expression: Expression): Code => {
    const inside = module.rootPaths.filter((span) => isWithin(span, expression));
    return quoted(
      expression,
      inside.map((span) => ({ span, text: 'path.module' })),
    );
  };
  const entry = objectCode([
    ['keys', tupleCode(keys.map(copied))],
    ...identifiers.map(({ name, value }) => [name, copied(value)] as const),
  ]);
  const value = forEach
    ? code`[for each in [for key, value in ${copied(forEach)} : { key = key, value = value }] : ${entry}]`
    : code`[${entry}]`;
  return attributed(header, code`output "${output}" {\nvalue = ${value}\n}`);
}

function computedKeys(to: Expression): Expression[] {
  if (to.kind === 'attribute') return computedKeys(to.target);
  return to.kind === 'index' ? [...computedKeys(to.target), to.key] : [];
}
