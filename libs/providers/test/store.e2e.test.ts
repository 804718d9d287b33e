import { execFile } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { beforeEach, describe, expect, it, vi } from 'vitest';
import { ProviderStore } from '#providers';
import { hashPackage } from '../src/package-files.js';
import { folderWith, lockOf, needs, registries, widget, writeFiles } from './support.js';

// An earlier file in this process may have loaded the store with the real one.
vi.hoisted(() => vi.resetModules());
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

describe('pruning', () => {
  const DAY_MS = 24 * 60 * 60_000;
  function daysPass(days: number, { directory }: { directory: string }) {
    for (const name of readdirSync(path.join(directory, 'used'))) {
      const record = path.join(directory, 'used', name);
      const earlier = new Date(statSync(record).mtimeMs - days * DAY_MS);
      utimesSync(record, earlier, earlier);
    }
  }
  const prune = (store: ProviderStore) => store.prune(new Date(Date.now() - 30 * DAY_MS));

  it('removes what no worker has used for long, and fetches it again for a waiting plan', async () => {
    const old = widget('1.0.0');
    const { registryHosts, downloads } = await registries([old]);
    const options = { ...optionsFor(widget('2.0.0').unpacked()), registryHosts };
    const [store, other] = [new ProviderStore(options), new ProviderStore(options)];
    const exact = await store.provide({ ...request, lockFile: lockOf('1.0.0', [old.zh]) });
    await provide(store);
    daysPass(20, options);
    const inUse = await provide(other);
    daysPass(20, options);

    await prune(store);
    expect([existsSync(exact[0]!.directory), existsSync(inUse.executable)]).toEqual([false, true]);
    const [again] = await other.provide({ ...request, exact });
    expect([readFileSync(again!.executable, 'utf8'), downloads().length]).toEqual([old.text, 2]);

    daysPass(31, options);
    await prune(store);
    const entries = readdirSync(options.directory, { recursive: true, withFileTypes: true });
    expect(entries.filter((entry) => !entry.isDirectory())).toEqual([]);
  });

  it('counts from now for a package of release 0.1.0, which recorded no use', async () => {
    const options = optionsFor(widget('1.0.0').unpacked());
    const store = new ProviderStore(options);
    const { executable } = await provide(store);
    rmSync(path.join(options.directory, 'used'), { recursive: true });
    utimesSync(path.dirname(executable), 1, 1);
    await prune(store);
    expect(existsSync(executable)).toBe(true);
    daysPass(31, options);
    await prune(store);
    expect(existsSync(executable)).toBe(false);
  });
});
