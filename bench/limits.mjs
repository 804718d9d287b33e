// npm run bench:limits. Sends a daemon input past each stated limit, and reports its answer, time and memory.
// Then it sends many uploads at the limits at once, and fails if one is refused or the server grows too large.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { Header } from 'tar';
import { root } from '../scripts/shell.mjs';
import { median } from './median.mjs';
import { peakOf, resetPeak, startService } from './processes.mjs';

const MIB = 2 ** 20;
const REPEATS = 3;
const UPLOADS_AT_ONCE = 20;
const MAX_SERVER_MB = 700;

const dataDir = mkdtempSync(path.join(tmpdir(), 'bench-'));
// As root, PostgreSQL runs as another user.
chmodSync(dataDir, 0o711);
const env = { PATH: `${path.join(root, '.tools/bin')}${path.delimiter}${process.env.PATH}`, HOME: dataDir };
const command = [path.join(root, 'dist/apps/cli/src/main.js'), 'dev', '--port=0', `--data-dir=${dataDir}`];
const daemon = await startService(process.execPath, [...command, '--engine=terraform'], env, /stackd is ready/);
const { url, token } = JSON.parse(readFileSync(path.join(dataDir, 'daemon.json'), 'utf8'));

async function call(route, body, type = 'json') {
  const headers = { authorization: `Bearer ${token}`, 'content-type': `application/${type}` };
  return (await fetch(`${url}/v1/${route}`, { method: body ? 'POST' : 'GET', headers, body })).json();
}

function tarEntry(name, content) {
  const header = new Header({ path: name, type: 'File', mode: 0o644, size: content.length, mtime: new Date(0) });
  header.encode();
  return Buffer.concat([header.block, content, Buffer.alloc(-content.length & 511)]);
}

function archiveOf(files) {
  const entries = Object.entries(files).map(([name, content]) => tarEntry(name, Buffer.from(content)));
  return gzipSync(Buffer.concat([...entries, Buffer.alloc(1024)]));
}

const many = (count, content) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`f${n}`, content]));
const upload = (archive) => () => call('stacks/limits/configurations', archive, 'gzip');
const stackOf = (components) => ({
  'main.tfcomponent.hcl': components,
  'main.tfdeploy.hcl': 'deployment "dev" {}',
  'app/main.tf': '',
});

async function planOf(files) {
  const { id: configurationId } = await upload(archiveOf(files))();
  return async () => {
    const { runs } = await call('stacks/limits/runs', JSON.stringify({ configurationId, operation: 'plan' }));
    await (
      await fetch(`${url}/v1/runs/${runs[0].id}/events`, { headers: { authorization: `Bearer ${token}` } })
    ).text();
    return call(`runs/${runs[0].id}`);
  };
}

async function flood() {
  const answers = await Promise.all(Array.from({ length: 250 }, () => call('me')));
  return answers.find(({ code }) => code) ?? flood();
}

/** Each differs from the others in the time stamp of its gzip header, so that every one has to be stored. */
async function uploadTogether(archive) {
  const start = performance.now();
  resetPeak(daemon.pid);
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/gzip' };
  const statuses = await Promise.all(
    Array.from({ length: UPLOADS_AT_ONCE }, async (_, index) => {
      const sending = request(`${url}/v1/stacks/limits/configurations`, { method: 'POST', headers });
      sending.write(Buffer.from(archive.subarray(0, 8)).fill(index + 1, 4));
      const [response] = await once(sending.end(archive.subarray(8)), 'response');
      return response.resume().statusCode;
    }),
  );
  return {
    stored: statuses.filter((status) => status === 201).length,
    seconds: Math.round((performance.now() - start) / 1000),
    'peak MB': Math.round(peakOf(daemon.pid)),
  };
}

async function uploadsAtTheLimits() {
  const room = 64 * 1024;
  const noise = randomBytes(100 * MIB - room);
  const contents = {
    '100 MiB packed': { noise },
    '256 MiB unpacked': { zeros: Buffer.alloc(256 * MIB - room) },
    'both, and 50,000 files': {
      ...many(49_990, ''),
      noise: noise.subarray(MIB),
      zeros: Buffer.alloc(157 * MIB),
    },
  };
  const rows = {};
  for (const [name, files] of Object.entries(contents)) {
    rows[name] = await uploadTogether(archiveOf({ ...stackOf('component "app" { source = "./app" }'), ...files }));
  }
  const remote = archiveOf({ 'main.tf': '', ...contents['256 MiB unpacked'] });
  const host = createServer((_, response) => response.end(remote));
  await once(host.listen(0, '127.0.0.1').unref(), 'listening');
  const source = `http://127.0.0.1:${host.address().port}/app.tar.gz`;
  rows['a remote source of 256 MiB'] = await uploadTogether(
    archiveOf(stackOf(`component "app" { source = "${source}" }`)),
  );
  console.table(rows);
  if (Object.values(rows).some((row) => row.stored < UPLOADS_AT_ONCE || row['peak MB'] >= MAX_SERVER_MB)) {
    throw new Error(`Every upload must be stored, with the server under ${MAX_SERVER_MB} MB.`);
  }
}

try {
  await call('stacks', JSON.stringify({ name: 'limits' }));
  const instances = (keys) => planOf(stackOf(`component "app" {\n source = "./app"\n for_each = toset(${keys})\n}`));
  const cases = {
    'upload of 101 MiB': upload(Buffer.alloc(101 * MIB)),
    'one file of 257 MiB': upload(archiveOf({ big: Buffer.alloc(257 * MIB) })),
    '257 files of 1 MiB': upload(archiveOf(many(257, Buffer.alloc(MIB)))),
    '50,001 files': upload(archiveOf(many(50_001, ''))),
    'path that leaves the archive': upload(archiveOf({ '../outside': '' })),
    'JSON body of 3 MiB': () => call('stacks', JSON.stringify({ name: 'x'.repeat(3 * MIB) })),
    'HCL file of 5 MiB': upload(archiveOf(stackOf('#'.repeat(5 * MIB)))),
    'HCL nested 1,000,000 deep': upload(archiveOf(stackOf(`locals { a = ${'['.repeat(1e6)} }`))),
    '5,100 instances, written out': await instances(JSON.stringify(Object.keys(many(5100)))),
    '5,100 instances, computed': await instances('[for pair in setproduct(range(100), range(51)) : join("-", pair)]'),
    '250 requests at once': flood,
  };
  const rows = {};
  for (const [name, send] of Object.entries(cases)) {
    const before = resetPeak(daemon.pid);
    const times = [];
    let answer;
    while (times.length < REPEATS) {
      const start = performance.now();
      answer = await send();
      times.push(performance.now() - start);
    }
    rows[name] = {
      answer: answer.diagnostics?.[0]?.summary ?? answer.code,
      ms: Math.round(median(times)),
      'growth MB': Math.round(peakOf(daemon.pid) - before),
    };
  }
  console.table(rows);
  await uploadsAtTheLimits();
} finally {
  await daemon.stop();
  rmSync(dataDir, { recursive: true, force: true });
}
