import { execFile } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { beforeEach, expect, it, vi } from 'vitest';
import { ProviderStore } from '#providers';
import { hashPackage } from '../src/package-files.js';
import { folderWith, needs, widget, writeFiles } from './support.js';

vi.mock('../src/package-files.js', { spy: true });
beforeEach(() => void vi.clearAllMocks());

const request = { engine: 'terraform', requirements: needs() } as const;
const provide = async (store: ProviderStore) => (await store.provide(request))[0]!;
const optionsFor = (files: Record<string, string>) => ({ directory: folderWith(), mirror: folderWith(files) });

it('installs once for ten jobs, read-only, and hashes nothing after a restart', async () => {
  const options = optionsFor(widget('1.0.0').unpacked());
  const store = new ProviderStore(options);
  const provided = await Promise.all(Array.from({ length: 10 }, () => provide(store)));
  expect(statSync(provided[0]!.executable).mode & 0o777).toBe(0o555);
  expect(await provide(new ProviderStore(options))).toEqual(provided[0]);
  expect(hashPackage).toHaveBeenCalledTimes(1);
});

it('shows no half file to ten jobs in several processes', async () => {
  const big = widget('1.0.0', 'x'.repeat(8_000_000));
  const options = optionsFor(big.unpacked());
  const script = `
    import { statSync } from 'node:fs';
    import { ProviderStore } from '#providers';
    const [options, request] = JSON.parse(process.argv[1]);
    const job = async () => {
      const [{ executable, hash }] = await new ProviderStore(options).provide(request);
      console.log(statSync(executable).size + ' ' + hash);
    };
    await Promise.all([job(), job()]);`;
  const args = ['--input-type=module', '--eval', script, JSON.stringify([options, request])];
  const runs = Array.from({ length: 5 }, () =>
    promisify(execFile)(process.execPath, args, { cwd: import.meta.dirname }),
  );
  expect((await Promise.all(runs)).map(({ stdout }) => stdout).join('')).toBe(`8000000 ${big.h1}\n`.repeat(10));
  expect(readdirSync(path.join(options.directory, 'packages'))).toHaveLength(1);
  expect(readdirSync(path.join(options.directory, 'staging'))).toEqual([]);
});

it('notices a mirror file that changed but kept its size and date', async () => {
  const [before, after] = [widget('1.0.0', 'aaa'), widget('1.0.0', 'bbb')];
  const options = optionsFor(before.unpacked());
  const file = path.join(options.mirror, Object.keys(before.unpacked())[0]!);
  const store = new ProviderStore(options);
  utimesSync(file, 1, 1);
  const first = await provide(store);

  const { ctimeMs } = statSync(file);
  writeFiles(options.mirror, after.unpacked());
  // The file system's clock ticks only every few milliseconds.
  do utimesSync(file, 1, 1);
  while (statSync(file).ctimeMs === ctimeMs);
  expect((await provide(store)).hash).toBe(after.h1);
  expect(readFileSync(first.executable, 'utf8')).toBe('aaa');
});

it('replaces a stored package that was changed', async () => {
  const store = new ProviderStore(optionsFor(widget('1.0.0', 'good').unpacked()));
  const { executable } = await provide(store);
  chmodSync(executable, 0o755);
  writeFileSync(executable, 'damaged');
  expect(readFileSync((await provide(store)).executable, 'utf8')).toBe('good');
});
