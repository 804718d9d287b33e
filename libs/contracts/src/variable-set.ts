import { z } from 'zod';
import { Reader } from './access.js';
import { Timestamp } from './common.js';

export const VariableCategory = z.enum(['terraform', 'env']);
export type VariableCategory = z.infer<typeof VariableCategory>;

/** Values are write-only: no route returns one. */
export const VariableSet = z.object({
  id: z.string(),
  name: z.string(),
  variables: z.array(
    z.object({
      key: z.string(),
      category: VariableCategory,
      hasApplyValue: z.boolean(),
      updatedAt: Timestamp,
    }),
  ),
  /** The stacks that may read it. `*` is every stack. */
  readers: z.array(z.string()),
  createdAt: Timestamp,
});
export type VariableSet = z.infer<typeof VariableSet>;

export const CreateVariableSet = z.strictObject({
  name: z.string().trim().min(1).max(200),
  /** Lets a set keep the id that `store` blocks already name. */
  id: z
    .string()
    .regex(/^varset-[A-Za-z0-9]{1,64}$/, 'must look like varset-AbC123')
    .optional(),
  readers: z.array(Reader).max(500).optional(),
});
export type CreateVariableSet = z.infer<typeof CreateVariableSet>;

export const SetVariable = z.strictObject({
  value: z.string().max(256 * 1024),
  /** The value is a constant in HCL, such as a list or a map, rather than a string. */
  hcl: z.boolean().default(false),
  /** Sets the value that apply jobs get instead of the usual one. No plan is ever given it. */
  forApply: z.boolean().optional(),
});
export type SetVariable = z.input<typeof SetVariable>;

export const UnsetVariableQuery = z.object({
  /** Removes only the value for applies. */
  forApply: z.stringbool().default(false),
});
export type UnsetVariableQuery = z.infer<typeof UnsetVariableQuery>;
