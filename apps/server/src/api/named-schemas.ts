import type { ReferenceObject, SchemaObject } from '@nestjs/swagger';
import { z } from 'zod';
import * as contracts from '#contracts';

interface NamedSchema {
  schema: SchemaObject | ReferenceObject;
  components: Record<string, SchemaObject>;
}

const COMPONENTS = '#/components/schemas/';

/** A schema's name is the one that the contracts export it by. A query stays unnamed, to be split into parameters. */
const names = z.registry<{ id: string }>();
for (const [id, schema] of Object.entries(contracts)) {
  const isScalar = schema instanceof z.ZodString || schema instanceof z.ZodStringFormat;
  if (schema instanceof z.ZodType && !isScalar && !id.endsWith('Query')) names.add(schema, { id });
}

/** A Zod schema as JSON Schema, with the named schemas that it refers to. */
export function namedSchema(root: unknown): NamedSchema {
  // Zod refers only to what is nested. Even a reply is described as input, which lets later releases add fields to it.
  const options = { metadata: names, io: 'input', override: dropNoise } as const;
  const json = JSON.stringify(z.toJSONSchema(z.object({ root: root as z.ZodType }), options));
  const { properties, $defs: components = {} } = JSON.parse(json.replaceAll('"#/$defs/', `"${COMPONENTS}`)) as {
    properties: { root: SchemaObject };
    $defs?: NamedSchema['components'];
  };
  const item = itemOfPage(properties.root);
  if (!item) return { schema: properties.root, components };
  return {
    schema: { $ref: `${COMPONENTS}${item}Page` },
    components: { ...components, [`${item}Page`]: properties.root },
  };
}

function itemOfPage({ properties = {} }: SchemaObject): string | undefined {
  const list = properties['items'] as { items: ReferenceObject } | undefined;
  return properties['nextCursor'] && list?.items.$ref.slice(COMPONENTS.length);
}

/** Zod spells out what `format` and `integer` already say. */
function dropNoise({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  if (jsonSchema.format) delete jsonSchema.pattern;
  if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
}
