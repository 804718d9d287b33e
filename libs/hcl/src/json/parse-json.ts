import { checkSize, problemOf, SyntaxFailure } from '../failure.js';
import { FileText } from '../file-text.js';
import { parseFile, type ParsedFile } from '../parse-native.js';
import { quoteString } from '../quote.js';
import { isIdentifier } from '../tokens.js';
import { readJson, type JsonNode, type JsonProperty, type JsonString } from './read-json.js';
import { translateValue, type StringMode } from './translate-value.js';
import { Translation } from './translation.js';

/** What JSON cannot say about a body by itself. Properties that are not named as blocks are attributes. */
export interface JsonSchema {
  blocks?: Record<string, BlockSchema>;
  /** Attributes whose strings, at any depth and as keys, are expressions without `${}`. */
  bare?: string[];
  /** Attributes whose strings are no templates. */
  literal?: string[];
}

interface BlockSchema {
  labels: number;
  schema: JsonSchema;
}

/** Translates to native syntax and parses that, so that the text of each expression is fit for an engine. */
export function parseJson(text: string, filename: string, schema: JsonSchema): ParsedFile {
  const file = new FileText(text, filename);
  const out = new Translation(file);
  try {
    checkSize(file);
    const root = readJson(file);
    if (root.kind === 'null') throw objectRequired(root, 'the arguments and blocks of the file');
    translateBody(out, root, schema);
  } catch (error) {
    return { problems: [problemOf(error)] };
  }
  return parseFile(out);
}

function translateBody(out: Translation, body: JsonNode, schema: JsonSchema): void {
  const blocks = new Map(Object.entries(schema.blocks ?? {}));
  for (const property of propertiesOf(body, 'arguments and blocks')) {
    const { name, value } = property;
    if (name.value === '//') continue;
    const block = blocks.get(name.value);
    if (block) translateBlocks(out, name, [], value, block);
    else translateAttribute(out, property, stringModeOf(name.value, schema));
  }
}

function stringModeOf(attribute: string, { bare, literal }: JsonSchema): StringMode {
  if (bare?.includes(attribute)) return 'bare';
  return literal?.includes(attribute) ? 'literal' : 'template';
}

function translateAttribute(out: Translation, { name, value }: JsonProperty, mode: StringMode): void {
  if (!isIdentifier(name.value)) {
    const detail = 'A name starts with a letter or an underscore, and holds only those, digits and dashes.';
    throw new SyntaxFailure(name, 'Invalid argument name', detail);
  }
  out.write(name.value, name);
  out.close(' = ', name);
  translateValue(out, value, mode);
  out.close('\n', value);
}

function translateBlocks(
  out: Translation,
  type: JsonString,
  labels: JsonString[],
  node: JsonNode,
  block: BlockSchema,
): void {
  if (labels.length < block.labels) {
    const properties = propertiesOf(node, `the labels of "${type.value}" blocks`);
    if (properties.length === 0) {
      const detail = `Expected a property whose name is the label of a "${type.value}" block.`;
      throw new SyntaxFailure(node, 'Missing block label', detail);
    }
    for (const { name, value } of properties) translateBlocks(out, type, [...labels, name], value, block);
    return;
  }
  if (node.kind === 'null') return;
  // Many blocks share one type property, so the last label is what tells them apart in a diagnostic.
  const header = labels.at(-1) ?? type;
  for (const body of node.kind === 'array' ? node.items : [node]) {
    out.write([type.value, ...labels.map((label) => quoteString(label.value))].join(' '), header);
    out.open(' {\n', body);
    translateBody(out, body, block.schema);
    out.close('}\n', body);
  }
}

/** An array of objects stands for one object with the properties of them all. */
function propertiesOf(node: JsonNode, purpose: string): JsonProperty[] {
  if (node.kind === 'null') return [];
  return (node.kind === 'array' ? node.items : [node]).flatMap((object) => {
    if (object.kind !== 'object') throw objectRequired(object, purpose);
    return object.properties;
  });
}

function objectRequired(node: JsonNode, purpose: string): SyntaxFailure {
  return new SyntaxFailure(node, 'Incorrect JSON value type', `A JSON object is required here, to give ${purpose}.`);
}
