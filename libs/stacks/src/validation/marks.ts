import { constantString, textOf, type Expression, type ExpressionOf } from '#hcl';
import { keyName, unwrapped } from '../loading/body.js';
import { attributeTypes } from './types.js';

/** For each mark, the reference that it came from. */
export interface Marks {
  readonly ephemeral?: string;
  readonly sensitive?: string;
}

/** The marks that a value is sure to have, whatever the inputs. Where syntax cannot tell, it has none. */
export interface Marked {
  /** On the value as a whole. */
  readonly outer?: Marks;
  /** On some part of it. */
  readonly inner?: Marks;
  readonly members?: ReadonlyMap<string, Marked>;
  /** Stands for each member that `members` does not list. Absent if it lists them all. */
  readonly rest?: Marked;
}

/** The roots of references, such as `var`, as objects. */
export type MarkedScope = ReadonlyMap<string, Marked>;

/** These mark their whole result with the marks of any part of any argument. */
export const SPREADING_FUNCTIONS = new Set(
  `base64decode base64encode chomp compact format join jsondecode jsonencode lower md5 replace sha1 sha256 split substr
   toset trim trimprefix trimspace trimsuffix upper urlencode yamldecode yamlencode`.split(/\s+/),
);
/** A chain of operators or attributes is as deep as it is long, and could overflow the stack. */
const MAX_DEPTH = 200;
const CONVERSIONS = new Set(['tobool', 'tolist', 'tomap', 'tonumber', 'tostring']);

export function anywhere({ outer, inner }: Marked): Marks {
  return union([outer, inner]);
}

export function union(all: readonly (Marks | undefined)[]): Marks {
  return {
    ephemeral: all.find((marks) => marks?.ephemeral)?.ephemeral,
    sensitive: all.find((marks) => marks?.sensitive)?.sensitive,
  };
}

export function objectOf(members: ReadonlyMap<string, Marked>): Marked {
  return { members, inner: union([...members.values()].map(anywhere)) };
}

export function memberOf({ outer, members, rest }: Marked, name: string | undefined): Marked {
  const member = (name === undefined ? undefined : members?.get(name)) ?? (members && name === undefined ? {} : rest);
  return { ...member, outer: union([outer, member?.outer]) };
}

/** Converting to an object type drops the attributes that the type does not have, and their marks. */
export function convertedTo(value: Marked, type: Expression | undefined): Marked {
  if (!type || !textOf(type).includes('object')) return value;
  const attributes = [...(attributeTypes(type) ?? [])];
  const kept = attributes.map(([name, each]) => [name, convertedTo(value.members?.get(name) ?? {}, each)] as const);
  return { ...objectOf(new Map(kept)), outer: value.outer, rest: {} };
}

export function marksOf(expression: Expression, scope: MarkedScope, depth = 0): Marked {
  if (depth > MAX_DEPTH) return {};
  const of = (node: Expression): Marked => marksOf(node, scope, depth + 1);
  const outerOf = (nodes: readonly Expression[]): Marked => ({ outer: union(nodes.map((node) => of(node).outer)) });

  const node = unwrapped(expression);
  switch (node.kind) {
    case 'variable':
      return scope.get(node.name) ?? {};
    case 'attribute':
      return memberOf(of(node.target), node.name);
    case 'index':
      return memberOf(of(node.target), constantString(node.key));
    case 'splat':
      return outerOf([node.target]);
    case 'tuple':
      return { inner: union(node.items.map((item) => anywhere(of(item)))) };
    case 'object':
      return objectMarks(node, of);
    case 'template':
      return outerOf(node.parts.flatMap((part) => (part.kind === 'interpolation' ? part.expression : [])));
    case 'unary':
      return outerOf([node.operand]);
    case 'binary':
      return node.operator === '&&' || node.operator === '||' ? {} : outerOf([node.left, node.right]);
    case 'conditional':
      return outerOf([node.condition, node.whenTrue, node.whenFalse]);
    case 'for':
      return outerOf([node.collection]);
    case 'call':
      return node.expandsLast ? {} : callMarks(node.name, node.arguments.map(of));
    default:
      return {};
  }
}

function objectMarks({ items }: ExpressionOf<'object'>, of: (node: Expression) => Marked): Marked {
  return merged(
    items.map(({ key, value }) => {
      const name = keyName(key);
      return name === undefined ? {} : { members: new Map([[name, of(value)]]) };
    }),
  );
}

function callMarks(name: string, values: readonly Marked[]): Marked {
  const [first = {}] = values;
  if (SPREADING_FUNCTIONS.has(name)) return { outer: union(values.map(anywhere)) };
  if (CONVERSIONS.has(name)) return first;
  switch (name) {
    case 'sensitive':
      return { ...first, outer: union([first.outer, { sensitive: 'sensitive()' }]) };
    case 'nonsensitive':
      return { outer: { ephemeral: first.outer?.ephemeral }, inner: { ephemeral: first.inner?.ephemeral } };
    case 'keys':
    case 'length':
      return { outer: first.outer };
    case 'merge':
      return merged(values);
    default:
      return {};
  }
}

function merged(values: readonly Marked[]): Marked {
  // A part whose keys are not known may replace any member before it.
  const lastOpen = values.findLastIndex(({ members, rest }) => !members || rest);
  const members = new Map(values.slice(Math.max(lastOpen, 0)).flatMap((value) => [...(value.members ?? [])]));
  return lastOpen < 0 ? objectOf(members) : { ...objectOf(members), rest: {} };
}
