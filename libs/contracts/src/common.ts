import { z } from 'zod';

/** Safe inside a token's subject, where `:` separates and `*` is a wildcard. */
export const Name = z
  .string()
  .regex(/^[\p{L}\p{N}_][\p{L}\p{N}\p{M}_.-]{0,89}$/u, 'must be 1 to 90 letters, digits, "_", "." or "-"');

export const Timestamp = z.iso.datetime();

export const EngineName = z.enum(['terraform', 'opentofu']);
export type EngineName = z.infer<typeof EngineName>;

/** Where each engine looks for a provider or a module whose address names no host. */
export const REGISTRY_HOSTS: Record<EngineName, string> = {
  terraform: 'registry.terraform.io',
  opentofu: 'registry.opentofu.org',
};

export const EngineRelease = z.object({ name: EngineName, version: z.string() });
export type EngineRelease = z.infer<typeof EngineRelease>;

export const PageQuery = z.object({
  cursor: z.string().max(1000).optional(),
  limit: z.coerce.number().int().min(1).max(500).default(100),
});
export type PageQuery = z.infer<typeof PageQuery>;

export interface Page<Item> {
  items: Item[];
  /** Null on the last page. */
  nextCursor: string | null;
}

export function pageOf<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  return z.object({ items: z.array(item), nextCursor: z.string().nullable() });
}

export const Health = z.object({ status: z.literal('ok') });
export type Health = z.infer<typeof Health>;
