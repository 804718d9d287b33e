import { unzipSync, Zip, ZipPassThrough } from 'fflate';
import { z } from 'zod';
import { EngineRelease, PlanMode } from '#contracts';
import { contentOf, type FileChange, type StoredChange } from '../job-directory/file-changes.js';
import type { JobDirectory } from '../job-directory/job-directory.js';

const Manifest = z.object({
  format: z.literal(1),
  mode: PlanMode,
  engine: EngineRelease,
  /** The addresses of the providers that the gateway served. */
  served: z.array(z.string()),
  /** The absolute path of the job's directory. */
  directory: z.string(),
  /** Which version of the state was planned from. */
  state: z.object({ lineage: z.string(), serial: z.number() }).optional(),
  /** The plan's sensitive strings, for redacting the apply's log. The plan file has them too. */
  secrets: z.array(z.string()),
  /** Plans that 0.1.0 saved lack it. */
  lateSecrets: z.array(z.object({ address: z.string(), mayBeInId: z.boolean() })).default([]),
  files: z.array(z.object({ path: z.string(), kind: z.enum(['file', 'folder', 'link', 'removed']), mode: z.number() })),
});

/** All that passes from a plan job to its apply job. */
export type SavedPlan<File = StoredChange> = Omit<z.infer<typeof Manifest>, 'format' | 'files'> & {
  planFile: Uint8Array;
  files: File[];
};

/** More than a zip file spends on a member with a name of ours. */
const BYTES_PER_MEMBER = 160;
const READ_BYTES = 2 ** 20;

/** A zip file that compresses nothing: the plan is one already, and so is most of what plans write. */
export async function packSavedPlan(
  { planFile, files, ...facts }: SavedPlan<FileChange>,
  directory: JobDirectory,
): Promise<Buffer> {
  const manifest = Buffer.from(JSON.stringify(Manifest.parse({ format: 1, ...facts, files })));
  const sizes = [manifest.length, planFile.length, ...files.map(({ size }) => size)];
  // Files are read straight into their places, so that each is in memory once.
  const packed = Buffer.alloc(sizes.reduce((sum, size) => sum + size + BYTES_PER_MEMBER, 0));
  let length = 0;
  const zip = new Zip((error, chunk) => {
    if (error) throw error;
    packed.set(chunk, length);
    length += chunk.length;
  });
  async function add(name: string, chunks: Uint8Array[] | AsyncIterable<Uint8Array>): Promise<void> {
    const member = new ZipPassThrough(name);
    zip.add(member);
    for await (const chunk of chunks) member.push(chunk);
    member.push(new Uint8Array(), true);
  }

  await add('manifest.json', [manifest]);
  await add('plan', [planFile]);
  const buffer = Buffer.allocUnsafe(READ_BYTES);
  for (const [index, file] of files.entries()) await add(`files/${index}`, contentOf(file, directory, buffer));
  zip.end();
  return packed.subarray(0, length);
}

export function unpackSavedPlan(zip: Buffer): SavedPlan {
  const members = membersOf(zip);
  const member = (name: string): Buffer => members.get(name) ?? unreadable();
  const manifest = Manifest.safeParse(JSON.parse(member('manifest.json').toString())).data ?? unreadable();
  const files = manifest.files.map((file, index) => ({ ...file, content: member(`files/${index}`) }));
  return { ...manifest, planFile: member('plan'), files };
}

const LOCAL_HEADER = { length: 30, flags: 6, nameLength: 26, extraLength: 28 };
const DESCRIPTOR = { flag: 8, length: 16 };

/** As views into `zip`, where `unzipSync` would copy each. The members lie in the order of the index. */
function membersOf(zip: Buffer): Map<string, Buffer> {
  const members = new Map<string, Buffer>();
  let offset = 0;
  const field = (position: number): number => zip.readUInt16LE(offset + position);
  unzipSync(zip, {
    filter: ({ name, size }) => {
      const start = offset + LOCAL_HEADER.length + field(LOCAL_HEADER.nameLength) + field(LOCAL_HEADER.extraLength);
      members.set(name, zip.subarray(start, start + size));
      offset = start + size + (field(LOCAL_HEADER.flags) & DESCRIPTOR.flag ? DESCRIPTOR.length : 0);
      return false;
    },
  });
  return members;
}

function unreadable(): never {
  throw new Error('This worker cannot read the saved plan. Run all workers on one release of stackd, and plan again.');
}
