import { strFromU8, strToU8, unzipSync, zipSync } from 'fflate';
import { z } from 'zod';
import { EngineRelease, PlanMode } from '#contracts';
import type { FileChange } from '../directory/file-changes.js';

const Manifest = z.object({
  format: z.literal(1),
  mode: PlanMode,
  engine: EngineRelease,
  /** The addresses of the providers that the gateway served. */
  served: z.array(z.string()).default([]),
  /** The absolute path of the job's directory. */
  directory: z.string(),
  /** Which version of the state was planned from. */
  state: z.object({ lineage: z.string(), serial: z.number() }).optional(),
  /** The plan's sensitive strings, for redacting the apply's log. The plan file has them too. */
  secrets: z.array(z.string()),
  files: z.array(z.object({ path: z.string(), kind: z.enum(['file', 'folder', 'link', 'removed']), mode: z.number() })),
});

/** All that passes from a plan job to its apply job. */
export type Bundle = Omit<z.infer<typeof Manifest>, 'format' | 'files'> & { planFile: Uint8Array; files: FileChange[] };

export function packBundle({ planFile, files, ...facts }: Bundle): Uint8Array {
  const manifest = Manifest.parse({ format: 1, ...facts, files });
  const members = {
    'manifest.json': strToU8(JSON.stringify(manifest)),
    plan: planFile,
    ...Object.fromEntries(files.map(({ content }, index) => [`files/${index}`, content])),
  };
  // The plan is a zip file already, and so is most of what plans write.
  return zipSync(members, { level: 0 });
}

export function unpackBundle(zip: Uint8Array): Bundle {
  const members = unzipSync(zip);
  const member = (name: string): Uint8Array => members[name] ?? unreadable();
  const manifest = Manifest.safeParse(JSON.parse(strFromU8(member('manifest.json')))).data ?? unreadable();
  const files = manifest.files.map((file, index) => ({ ...file, content: member(`files/${index}`) }));
  return { ...manifest, planFile: member('plan'), files };
}

function unreadable(): never {
  throw new Error('This worker cannot read the saved plan. Run all workers on one release of stackd, and plan again.');
}
