import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { root } from './shell.mjs';

const SOURCES = ['apps/console', 'libs', 'package-lock.json', 'tsconfig.json', 'scripts/build-console.mjs'];
const built = path.join(root, 'dist/console');
const stamp = path.join(root, 'dist/console.sources');

/** Does nothing if no source has changed, since every test run builds. */
export async function buildConsole() {
  const hash = hashOf(SOURCES.flatMap((source) => filesIn(path.join(root, source))));
  if (existsSync(built) && existsSync(stamp) && readFileSync(stamp, 'utf8') === hash) return;
  rmSync(stamp, { force: true });
  // Vite would otherwise bundle React's development build for a shell or a test run that sets this.
  process.env.NODE_ENV = 'production';
  const { build } = await import('vite');
  await build({ root: path.join(root, 'apps/console'), logLevel: 'warn' });
  for (const file of filesIn(built).filter((each) => /\.(js|css)$/.test(each))) {
    writeFileSync(`${file}.gz`, gzipSync(readFileSync(file)));
  }
  writeFileSync(stamp, hash);
}

function filesIn(place) {
  if (statSync(place).isFile()) return [place];
  const names = readdirSync(place).filter((name) => name !== 'test' && name !== 'node_modules');
  return names.sort().flatMap((name) => filesIn(path.join(place, name)));
}

function hashOf(files) {
  const hash = createHash('sha256');
  for (const file of files) hash.update(`${path.relative(root, file)}\0`).update(readFileSync(file));
  return hash.digest('hex');
}
