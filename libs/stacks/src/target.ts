import type { Reference, ReferenceStep, Span } from '#hcl';

/** How many names follow each root, as in `provider.TYPE.NAME`. */
const NAME_COUNTS = {
  var: 1,
  local: 1,
  component: 1,
  stack: 1,
  provider: 2,
  each: 1,
  terraform: 1,
  identity_token: 1,
  store: 2,
  upstream_input: 1,
  deployment: 1,
  deployment_group: 1,
  deployment_auto_approve: 1,
  context: 0,
} as const;

export type TargetKind = keyof typeof NAME_COUNTS;

/** What a reference in a stack file points at. */
export interface Target {
  readonly kind: TargetKind;
  /** The names after the root, joined by dots: `aws.this` for `provider.aws.this`. */
  readonly name: string;
  /** Covers the root and the names. */
  readonly span: Span;
  /** The steps into the thing named. */
  readonly rest: readonly ReferenceStep[];
}

/** Undefined if the root means nothing in either language, or lacks its names. */
export function targetOf({ root, steps }: Reference): Target | undefined {
  if (!isTargetKind(root.name)) return undefined;
  const count = NAME_COUNTS[root.name];
  const named = steps.slice(0, count);
  if (named.length < count || named.some(({ name }) => name === undefined)) return undefined;
  return {
    kind: root.name,
    name: named.map(({ name }) => name).join('.'),
    span: named.at(-1)?.node ?? root,
    rest: steps.slice(count),
  };
}

function isTargetKind(name: string): name is TargetKind {
  return Object.hasOwn(NAME_COUNTS, name);
}
