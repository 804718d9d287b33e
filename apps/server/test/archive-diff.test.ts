import { chmodSync, symlinkSync } from 'node:fs';
import { expect, it } from 'vitest';
import { describeFileChange } from '#contracts';
import { writeStackFiles } from '../../../test/support/stack-files.js';
import { ArchiveDiffer } from '../src/domains/stacks/archive-diff.js';
import { packFolder } from './support/uploads.js';

async function side(files: Record<string, string | Uint8Array>, finish?: (folder: string) => void, directory = '.') {
  const folder = await writeStackFiles(files);
  finish?.(folder);
  return { archive: await packFolder(folder), directory };
}

it('shows binary files, modes, links, empty files and last line breaks', async () => {
  const before = await side(
    { zip: Buffer.from([0, 1]), latin1: Buffer.from([0xe9]), script: 'x\n', end: 'x\n', swapped: 'x\n', gone: '' },
    (folder) => symlinkSync('script', `${folder}/link`),
  );
  const after = await side(
    { zip: Buffer.from([0, 2]), latin1: Buffer.from([0xe8, 1]), script: 'x\n', end: 'x' },
    (folder) => {
      chmodSync(`${folder}/script`, 0o755);
      symlinkSync('end', `${folder}/link`);
      symlinkSync('zip', `${folder}/swapped`);
    },
  );
  const { files } = await new ArchiveDiffer().compare(before, after);
  expect(Object.fromEntries(files.map((file) => [file.path, [describeFileChange(file), ...file.lines]]))).toEqual({
    end: ['changed', '@@ -1,1 +1,1 @@', '-x', '+x', '\\ No newline at end of file'],
    gone: ['removed, mode 644'],
    latin1: ['changed, binary, mode 644, 1 bytes → mode 644, 2 bytes'],
    link: ['changed, link to "script" → link to "end"'],
    script: ['changed, mode 644 → mode 755'],
    swapped: ['changed, mode 644 → link to "zip"', '@@ -1,1 +0,0 @@', '-x'],
    zip: ['changed, binary'],
  });
});

it("names files from the stack's folder, wherever that lies in each archive", async () => {
  const after = await side({ 'shop/main.tf': 'x', 'shared/main.tf': 'y' }, undefined, 'shop');
  const { files } = await new ArchiveDiffer().compare(await side({ 'main.tf': 'x' }), after);
  expect(files.map(({ path }) => path)).toEqual(['../shared/main.tf']);
});

it.each([
  [{ files: 1 }, { 'z.tf': 'text' }, true],
  [{ bytesRead: 150 }, { 'z.tf': 'text', 'a.txt': 'omitted' }, false],
  [{ characters: 200 }, { 'z.tf': 'text', 'a.txt': 'omitted' }, false],
  [{ ms: 0 }, {}, true],
])('marks what it leaves out past %o, and leaves module files out last', async (limits, contents, truncated) => {
  const after = await side({ 'a.txt': 'a'.repeat(100), 'z.tf': 'z'.repeat(100) });
  const diff = await new ArchiveDiffer(limits).compare(undefined, after);
  expect(Object.fromEntries(diff.files.map(({ path, content }) => [path, content]))).toEqual(contents);
  expect(diff.truncated).toBe(truncated);
});

it('gives up on a file whose lines would take minutes to compare', async () => {
  const lines = Array.from({ length: 100_000 }, (_, n) => `${n}\n`);
  const [before, after] = [await side({ file: lines.join('') }), await side({ file: lines.reverse().join('') })];
  const { files } = await new ArchiveDiffer().compare(before, after);
  expect(files.map(({ content }) => content)).toEqual(['omitted']);
});
