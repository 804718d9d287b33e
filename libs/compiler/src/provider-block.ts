import { type Block, type Body, constantString, type Expression, quoteString, textOf } from '#hcl';
import { keyName } from '#stacks';
import { attributed, code, type Code, lines, render } from './code.js';
import type { ProviderInstance } from './provider-choice.js';
import type { Site } from './scope.js';
import type { Translator } from './translator.js';

/** Arguments of a `dynamic` block that the engine reads as written. */
const STATIC_ARGUMENTS = new Set(['iterator']);

export function addProviderBlock(
  translator: Translator,
  { block, site }: ProviderInstance,
  alias: string | undefined,
): void {
  const { program } = translator;
  const name = program.providers.require(block.requirement);
  const { config, header } = block;

  // In JSON syntax only the provider's schema tells a nested block from an object, so the engine must read JSON too.
  if (config && !config.source.verbatim) {
    const members = config.attributes.map((attribute) => jsonMember(translator, site, attribute.name, attribute.value));
    const all = alias === undefined ? members : [`"alias": "${alias}"`, ...members];
    const file = code`{"provider": {"${name}": ${jsonList('{', all, '}')}}}`;
    return program.addFile(`${program.newName('provider')}.tf.json`, attributed(header, file));
  }
  const aliasLine = alias === undefined ? '' : `alias = ${quoteString(alias)}\n`;
  const body = config ? nativeBody(translator, site, config) : '';
  program.addBlock(attributed(header, code`provider "${name}" {\n${aliasLine}${body}}`));
}

function nativeBody(translator: Translator, site: Site, { attributes, blocks }: Body, isDynamic = false): Code {
  const written = attributes.map((attribute) => {
    const { name, value } = attribute;
    const text = isDynamic && STATIC_ARGUMENTS.has(name) ? textOf(value) : translator.inline(value, site);
    return attributed(attribute, code`${name} = ${text}`);
  });
  return lines([...written, ...blocks.map((block) => nativeBlock(translator, site, block))]);
}

function nativeBlock(translator: Translator, site: Site, { type, labels, header, body }: Block): Code {
  const heading = [type, ...labels.map(quoteString)].join(' ');
  return attributed(header, code`${heading} {\n${nativeBody(translator, site, body, type === 'dynamic')}}`);
}

function jsonMember(translator: Translator, site: Site, name: string, value: Expression): Code {
  const text = STATIC_ARGUMENTS.has(name) ? constantString(value) : undefined;
  const key = JSON.stringify(name);
  return attributed(
    value,
    code`${key}: ${text === undefined ? jsonValue(translator, site, value) : JSON.stringify(text)}`,
  );
}

function jsonValue(translator: Translator, site: Site, value: Expression): Code {
  if (value.kind === 'tuple') {
    return jsonList(
      '[',
      value.items.map((item) => jsonValue(translator, site, item)),
      ']',
    );
  }
  if (value.kind === 'object') {
    const members = value.items.flatMap(({ key, value: member }) => {
      const name = keyName(key);
      return name === undefined || /[$%]\{/.test(name) ? [] : [jsonMember(translator, site, name, member)];
    });
    if (members.length === value.items.length) return jsonList('{', members, '}');
  }
  return JSON.stringify(`\${${render(translator.inline(value, site)).text}}`);
}

function jsonList(open: string, items: readonly Code[], close: string): Code {
  return [open, items.map((item, index) => [index === 0 ? '\n' : ',\n', item]), '\n', close];
}
