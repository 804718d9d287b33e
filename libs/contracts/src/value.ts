import { z } from 'zod';
import type { Type, Value } from '#hcl';

// A check that returns its input: rebuilding the record would lose an attribute named "__proto__".
const TypeSchema = z.custom<Type>((type) => typeof type === 'string' || Array.isArray(type));

export const ValueSchema: z.ZodType<Value> = z.lazy(() => {
  const items = z.array(ValueSchema);
  const entries = z.array(z.tuple([z.string(), ValueSchema]));
  return z.discriminatedUnion('kind', [
    z.object({ kind: z.enum(['null', 'unknown']), type: TypeSchema }),
    z.object({ kind: z.literal('string'), value: z.string() }),
    z.object({ kind: z.literal('number'), value: z.string() }),
    z.object({ kind: z.literal('bool'), value: z.boolean() }),
    z.object({ kind: z.enum(['list', 'set']), element: TypeSchema, items }),
    z.object({ kind: z.literal('tuple'), items }),
    z.object({ kind: z.literal('map'), element: TypeSchema, entries }),
    z.object({ kind: z.literal('object'), entries }),
  ]);
});

export const NamedValue = z.object({ name: z.string(), value: ValueSchema, sensitive: z.boolean() });
export type NamedValue = z.infer<typeof NamedValue>;
