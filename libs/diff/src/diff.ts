import type { Diff, NamedValue } from '#contracts';
import { diffShapes } from './diff-shapes.js';
import { concealed, leaf, type MaskedJson, objectShape, type Shape, shapeOfJson, shapeOfValue } from './shape.js';

const PLAIN = { replacePaths: [], nullIsUnset: false };

export function diffValues(before: NamedValue | undefined, after: NamedValue | undefined): Diff {
  const shapeOf = ({ value, sensitive }: NamedValue): Shape =>
    sensitive ? concealed(shapeOfValue(value)) : shapeOfValue(value);
  return diffShapes(before && shapeOf(before), after && shapeOf(after), PLAIN);
}

export function diffOutput(before: MaskedJson | undefined, after: MaskedJson | undefined): Diff {
  return diffShapes(before && shapeOfJson(before, new Set()), after && shapeOfJson(after, new Set()), PLAIN);
}

export interface ResourceSides {
  before?: MaskedJson;
  after?: MaskedJson;
  replacePaths: string[][];
  /** The write-only attributes that the configuration sets. The plan has null for them. */
  writeOnly: string[];
  /** Strings to conceal wherever they are: providers copy sensitive arguments into attributes that carry no mark. */
  secrets: ReadonlySet<string>;
}

export function diffResource({ before, after, replacePaths, writeOnly, secrets }: ResourceSides): Diff {
  const shapeOf = (side: MaskedJson): Shape => {
    const shape = shapeOfJson(side, secrets);
    if (shape.kind !== 'object' || writeOnly.length === 0) return shape;
    const entries = new Map(shape.entries);
    for (const name of writeOnly) entries.set(name, leaf({ kind: 'write-only' }));
    return objectShape([...entries]);
  };
  return diffShapes(before && shapeOf(before), after && shapeOf(after), { replacePaths, nullIsUnset: true });
}
