import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { ARCHIVE_LIMITS, readArchive } from '#sources';
import { type Member, writeArchive } from '../src/archive/write.js';

/** Around tar's block and the buffers of gzip and of streams. */
const BOUNDARIES = [512, 16 * 1024, 64 * 1024].flatMap((size) => [size - 1, size, size + 1]);

const files = fc.uniqueArray(
  fc.record({
    path: fc.stringMatching(/^([a-c]\/){0,2}[a-z]{1,3}\.tf$/),
    size: fc.oneof(fc.constantFrom(0, ...BOUNDARIES), fc.nat(300_000)),
    compressible: fc.boolean(),
  }),
  { selector: ({ path }) => path, minLength: 1, maxLength: 6 },
);

function memberOf({ path, size, compressible }): Member & { read: () => Buffer } {
  const content = compressible
    ? Buffer.alloc(size, path)
    : createHash('shake128', { outputLength: size }).update(path).digest();
  return { kind: 'file', path, mode: 0o644, size, read: () => content };
}

it('reads back what it wrote, whatever the sizes and order of the files', async () => {
  const property = fc.asyncProperty(files, async (described) => {
    const members = described.map(memberOf);
    const archive = await writeArchive(members);
    const tree = (await readArchive(archive)).tree('.');
    for (const { path, read } of members) expect(read().equals(tree.read(path)), path).toBe(true);
    expect(Buffer.compare(await writeArchive(members.toReversed()), archive)).toBe(0);
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

it('fails with the error of a file that cannot be read', async () => {
  const failure = new Error('EACCES');
  const read = () => {
    throw failure;
  };
  await expect(writeArchive([{ kind: 'file', path: 'a', mode: 0o644, size: 1, read }])).rejects.toBe(failure);
});

it('refuses files that exceed the limit once packed', async () => {
  const large = memberOf({ path: 'a', size: ARCHIVE_LIMITS.packedBytes, compressible: false });
  await expect(writeArchive([large])).rejects.toMatchObject({ code: 'too_large' });
});
