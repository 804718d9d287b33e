import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { zipSync } from 'fflate';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { temporaryDirectory } from '../../../test/support/stack-files.js';
import { changesSince, replayChanges, snapshotOf } from '../src/job-directory/file-changes.js';
import { JobDirectory } from '../src/job-directory/job-directory.js';
import { packSavedPlan, unpackSavedPlan } from '../src/jobs/saved-plan-format.js';

const facts = {
  mode: 'normal' as const,
  engine: { name: 'terraform' as const, version: '1.15.0' },
  served: [],
  directory: '/job',
  secrets: [],
};

function emptyDirectory() {
  const directory = new JobDirectory(temporaryDirectory(), '.');
  mkdirSync(directory.sources);
  return directory;
}

it('carries files of any size and content', async () => {
  // What looks like a zip file's own records must stay content.
  const planFile = zipSync({ inner: Buffer.from('PK\x07\x08PK\x03\x04') });
  const sizes = fc.array(fc.constantFrom(0, 1, 2 ** 20 - 1, 2 ** 20, 2 ** 20 + 1, 3_000_000), { maxLength: 4 });
  const carries = async (list: number[]) => {
    const [planning, applying] = [emptyDirectory(), emptyDirectory()];
    const before = snapshotOf(planning);
    const contents = list.map((size) => Buffer.alloc(size, planFile));
    contents.forEach((content, index) => writeFileSync(planning.fromSources(`é${index}`), content));
    symlinkSync('é0', planning.fromSources('link'));

    const bundle = unpackSavedPlan(
      await packSavedPlan({ ...facts, planFile, files: changesSince(before, planning) }, planning),
    );
    await replayChanges(bundle.files, applying);
    expect(Buffer.compare(bundle.planFile, planFile)).toBe(0);
    for (const [index, content] of contents.entries()) {
      expect(readFileSync(applying.fromSources(index === 0 ? 'link' : `é${index}`)).equals(content)).toBe(true);
    }
  };
  await fc.assert(fc.asyncProperty(sizes, carries), { seed: 1, numRuns: 10 });
});

it('opens a bundle as 0.1.0 packed it', () => {
  const manifest = { format: 1, ...facts, files: [{ path: 'a', kind: 'file', mode: 0o644 }] };
  const members = { 'manifest.json': JSON.stringify(manifest), plan: 'the plan', 'files/0': 'the file' };
  const zip = zipSync(Object.fromEntries(Object.entries(members).map(([name, text]) => [name, Buffer.from(text)])), {
    level: 0,
  });
  const { planFile, files } = unpackSavedPlan(Buffer.from(zip));
  expect([planFile, files[0]!.content].map(String)).toEqual(['the plan', 'the file']);
});
