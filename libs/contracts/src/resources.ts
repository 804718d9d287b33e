import { z } from 'zod';
import { PageQuery } from './common.js';

export const ResourceQuery = PageQuery.extend({ component: z.string().max(4000).optional() });
export type ResourceQuery = z.infer<typeof ResourceQuery>;

/** One object in a component's state. */
export const StoredResource = z.object({
  component: z.string(),
  address: z.string(),
  /** With the state's sensitive values redacted. Null if its type has no id. */
  id: z.string().nullable(),
  /** `deposed`: it was replaced, and is still to be destroyed. */
  status: z.enum(['ready', 'tainted', 'deposed']),
});
export type StoredResource = z.infer<typeof StoredResource>;
