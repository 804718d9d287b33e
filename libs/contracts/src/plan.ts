import { z } from 'zod';
import { PolicyCheck } from './policy.js';

/** A single value as a reader may see it. A number is its digits, since a double cannot hold every number. */
export const ShownValue = z.discriminatedUnion('kind', [
  z.object({ kind: z.enum(['null', 'unknown', 'sensitive', 'write-only']) }),
  z.object({ kind: z.enum(['string', 'number', 'bool']), text: z.string() }),
]);
export type ShownValue = z.infer<typeof ShownValue>;

const DiffBase = z.object({
  action: z.enum(['create', 'update', 'delete', 'no-op']),
  forcesReplacement: z.boolean().optional(),
});

/** How a value changes, with no sensitive part left in it. */
export type Diff = z.infer<typeof DiffBase> &
  (
    | { kind: 'value'; before?: ShownValue; after?: ShownValue }
    | { kind: 'object'; entries: { key: string; diff: Diff }[] }
    | { kind: 'list'; items: Diff[] }
    /** The value changes shape, as from a list to unknown: one side is all deletes, the other all creates. */
    | { kind: 'swap'; before: Diff; after: Diff }
  );

export const Diff: z.ZodType<Diff> = z.lazy(() =>
  z.discriminatedUnion('kind', [
    DiffBase.extend({ kind: z.literal('value'), before: ShownValue.optional(), after: ShownValue.optional() }),
    DiffBase.extend({ kind: z.literal('object'), entries: z.array(z.object({ key: z.string(), diff: Diff })) }),
    DiffBase.extend({ kind: z.literal('list'), items: z.array(Diff) }),
    DiffBase.extend({ kind: z.literal('swap'), before: Diff, after: Diff }),
  ]),
);

export const ResourceChange = z.object({
  /** Within the component's module. */
  address: z.string(),
  mode: z.enum(['managed', 'data']),
  type: z.string(),
  name: z.string(),
  /** As the engine gives them. `no-op` is listed only for a resource that is moved or imported. */
  actions: z.array(z.string()),
  /** The engine's `action_reason`, such as `replace_because_tainted`, or stackd's `forget_because_not_found`. */
  reason: z.string().optional(),
  movedFrom: z.string().optional(),
  importing: z.object({ id: z.string().optional() }).optional(),
  deposed: z.string().optional(),
  diff: Diff,
});
export type ResourceChange = z.infer<typeof ResourceChange>;

export const OutputChange = z.object({ name: z.string(), diff: Diff });
export type OutputChange = z.infer<typeof OutputChange>;

/** A replacement counts under both `add` and `remove`; a forgotten resource under `forget` alone. */
export const ChangeCounts = z.object({
  add: z.number().int(),
  change: z.number().int(),
  remove: z.number().int(),
  import: z.number().int(),
  move: z.number().int(),
  forget: z.number().int(),
});
export type ChangeCounts = z.infer<typeof ChangeCounts>;

export function countChanges(resources: readonly ResourceChange[]): ChangeCounts {
  const taking = (action: string): number => resources.filter(({ actions }) => actions.includes(action)).length;
  return {
    add: taking('create'),
    change: taking('update'),
    remove: taking('delete'),
    import: resources.filter(({ importing }) => importing).length,
    move: resources.filter(({ movedFrom }) => movedFrom).length,
    forget: taking('forget'),
  };
}

/** One call of a Terraform `action` block. */
export const Invocation = z.object({
  /** Within the component's module. */
  address: z.string(),
  type: z.string(),
  name: z.string(),
  /** `event` is as in an `action_trigger` block, such as `after_create`. */
  trigger: z.object({ resource: z.string(), event: z.string() }).optional(),
  arguments: Diff,
});
export type Invocation = z.infer<typeof Invocation>;

/** A `provisioner` block, and the resource instances for which the apply runs it. */
export const Provisioner = z.object({
  type: z.string(),
  when: z.enum(['create', 'destroy']),
  resources: z.array(z.string()),
  filename: z.string(),
  line: z.number().int(),
  /** As they are written. The engine evaluates them only during the apply. */
  arguments: z.array(z.object({ name: z.string(), source: z.string() })),
});
export type Provisioner = z.infer<typeof Provisioner>;

/** A file that planning left for the apply. Only a file of the configuration itself can be updated or deleted. */
export const CarriedFile = z.object({
  /** Relative to the stack's folder. */
  path: z.string(),
  action: z.enum(['create', 'update', 'delete']),
  /** In bytes. */
  size: z.number().int().optional(),
});
export type CarriedFile = z.infer<typeof CarriedFile>;

/** The redacted view of one saved plan. A list that is left out is empty, or was not recorded when the plan was made. */
export const PlanView = z.object({
  resources: z.array(ResourceChange),
  /** What changed outside the engine since the last apply. */
  drift: z.array(ResourceChange),
  /** Only the outputs that change. */
  outputs: z.array(OutputChange),
  invocations: z.array(Invocation).optional(),
  provisioners: z.array(Provisioner).optional(),
  files: z.array(CarriedFile).optional(),
  /** The parts of the plan that stackd cannot read. The apply may do more than the other lists say. */
  unrecognized: z.array(z.string()).optional(),
});
export type PlanView = z.infer<typeof PlanView>;

export const ComponentPlan = PlanView.extend({
  component: z.string(),
  mode: z.enum(['normal', 'destroy', 'forget']),
  changed: z.boolean(),
});
export type ComponentPlan = z.infer<typeof ComponentPlan>;

export const DeferredResource = z.object({
  /** Within the component's module: an instance, or a block whose instances are not known yet. */
  address: z.string(),
  reason: z.string(),
});
export type DeferredResource = z.infer<typeof DeferredResource>;

/** Reasons are stackd's own words, never an engine's or a provider's. */
export const Deferral = z.object({
  component: z.string(),
  reason: z.string(),
  /** Left out if its module was not planned. If the component is among the round's `components`, the rest is applied. */
  resources: z.array(DeferredResource).optional(),
});
export type Deferral = z.infer<typeof Deferral>;

/**
 * An instance that was not planned. `unchanged`: its code and inputs are as at its last apply. `excluded`: the
 * run's selection leaves it out, and it may be a block whose instances are not known.
 */
export const Omission = z.object({ component: z.string(), reason: z.enum(['unchanged', 'excluded']) });
export type Omission = z.infer<typeof Omission>;

/** A component instance or, with `address`, a resource instance within its module. */
const Place = z.object({ component: z.string(), address: z.string().optional() });

export function formatPlace({ component, address }: z.infer<typeof Place>): string {
  return address === undefined ? component : `${component}.${address}`;
}

/** What a `moved` block of the stack does to a component instance, or to one of its resources. */
export const Move = z.object({ from: Place, to: Place, resources: z.number().int() });
export type Move = z.infer<typeof Move>;

/** An instance without resources counts as one. */
export function countMoved(moves: readonly Move[]): number {
  return moves.reduce((sum, { resources }) => sum + Math.max(resources, 1), 0);
}

/** What one round of a run would do: the thing that is approved. */
export const RoundPlan = z.object({
  round: z.number().int(),
  changed: z.boolean(),
  counts: ChangeCounts,
  /** They are made together, before any component is applied. The components' plans start from the result. */
  moves: z.array(Move).optional(),
  /** In the order of applying. */
  components: z.array(ComponentPlan),
  deferred: z.array(Deferral),
  omitted: z.array(Omission).optional(),
  /** The stack's own outputs that change. */
  outputs: z.array(OutputChange),
  /** The values of `publish_output` blocks that change, for the stacks that read them. */
  published: z.array(OutputChange).optional(),
  /** Left out if the stack had no policy. */
  policy: PolicyCheck.optional(),
});
export type RoundPlan = z.infer<typeof RoundPlan>;
