import { isIdentifier, type Block, type Body, type Span } from '#hcl';
import { didYouMean, listOf, quoted, type Report } from '../diagnostics.js';
import { describeBlock } from './body.js';
import { COMPONENT_FILE, DEPLOYMENT_FILE, type BodySchema } from './schemas.js';

/** Reports all in a file that its language does not have, and gives the top-level blocks that can be decoded. */
export function checkFile(body: Body, schema: BodySchema, report: Report): Block[] {
  return checkBody(body, schema, { title: 'this file', span: body }, report);
}

function checkBody(body: Body, schema: BodySchema, owner: { title: string; span: Span }, report: Report): Block[] {
  if (schema.open === 'everything') return [];

  for (const attribute of schema.open ? [] : body.attributes) {
    const { name, source, start } = attribute;
    if (argumentNames(schema).includes(name)) continue;
    const span = source.verbatim ? { source, start, end: start + name.length } : attribute;
    report.error(
      span,
      'Unsupported argument',
      `There is no argument "${name}" in ${owner.title}.${hint(name, schema)}`,
    );
  }
  for (const name of schema.required ?? []) {
    if (body.attributes.some((attribute) => attribute.name === name)) continue;
    report.error(owner.span, 'Missing required argument', `Add the argument "${name}" to ${owner.title}.`);
  }

  const seen = new Set<string>();
  return body.blocks.filter((block) => {
    const { type, header } = block;
    const expected = hasBlock(schema, type) ? schema.blocks?.[type] : undefined;
    if (!expected) {
      report.error(
        header,
        'Unsupported block type',
        `There is no block "${type}" in ${owner.title}.${hint(type, schema)}`,
      );
      return false;
    }
    if (expected.single && seen.has(type)) {
      report.error(header, `Duplicate ${type} block`, `Only one ${type} block may be in ${owner.title}. Merge them.`);
    }
    seen.add(type);
    if (!checkLabels(block, expected.labels, report)) return false;
    checkBody(block.body, expected.schema, { title: describeBlock(block), span: header }, report);
    return true;
  });
}

function checkLabels({ type, labels, header }: Block, count: number, report: Report): boolean {
  if (labels.length !== count) {
    const form = [type, ...['"TYPE"', '"NAME"'].slice(2 - count), '{ … }'].join(' ');
    report.error(header, 'Wrong number of block labels', `Write this block as ${form}.`);
    return false;
  }
  // A deployment's name is seldom part of an expression, and has a rule of its own.
  const invalid = type === 'deployment' ? undefined : labels.find((label) => !isIdentifier(label));
  if (invalid !== undefined) {
    const rule =
      'A name starts with a letter or an underscore, and holds only letters, digits, underscores and dashes.';
    report.error(header, `Invalid ${type} name`, `"${invalid}" is not a name. ${rule}`);
  }
  return true;
}

function hint(name: string, schema: BodySchema): string {
  if (hasBlock(schema, name)) return ` Write it as a block, with no equals sign.`;
  if (schema.open || argumentNames(schema).includes(name)) return ` Write it as an argument: ${name} = { … }.`;
  if (schema === COMPONENT_FILE && hasBlock(DEPLOYMENT_FILE, name)) return ' It belongs in a *.tfdeploy.hcl file.';
  if (schema === DEPLOYMENT_FILE && hasBlock(COMPONENT_FILE, name)) return ' It belongs in a *.tfcomponent.hcl file.';
  const names = [...argumentNames(schema), ...Object.keys(schema.blocks ?? {})];
  return didYouMean(name, names) || ` It takes ${listOf(names.map(quoted))}.`;
}

function argumentNames({ required = [], optional = [] }: BodySchema): string[] {
  return [...required, ...optional];
}

function hasBlock({ blocks = {} }: BodySchema, type: string): boolean {
  return Object.hasOwn(blocks, type);
}
