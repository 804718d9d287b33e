// npm run bench:console. Plans 500 components, and times the console on that run in Chromium.
// Given a folder, it keeps its data there, and the next time uses the same plan.
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { chromium } from 'playwright-core';
import { StackdClient } from '#contracts';
import { packUpload } from '#sources';
import { launchOptions } from '../scripts/chromium.mjs';
import { root } from '../scripts/shell.mjs';
import { median } from './median.mjs';
import { startService } from './processes.mjs';
import { WORKLOADS, writeStack } from './workloads.mjs';

const REPEATS = 5;
WORKLOADS['builtin-500'] = { provider: 'terraform', layers: 10, width: 50 };

async function planned(client, folder) {
  for await (const { id } of client.allRuns({ status: 'awaiting_approval' })) return id;
  writeStack('builtin-500', folder);
  await client.createStack({ name: 'bench' });
  const { id: configurationId } = await client.upload('bench', await packUpload(folder));
  const [{ id }] = (await client.startRuns('bench', { configurationId, operation: 'apply' })).runs;
  for await (const { type, status } of client.events(id))
    if (type === 'run' && status === 'awaiting_approval') return id;
  throw new Error('The run ended without a plan.');
}

/** In the page: from the click, or else from the navigation, to the end of the first frame in which `selector` finds so many elements. */
async function painted({ click, selector, count }) {
  const since = click ? performance.now() : 0;
  if (click) document.querySelector(click).click();
  do await new Promise(requestAnimationFrame);
  while (document.querySelectorAll(selector).length !== count);
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now() - since;
}

async function timeOneVisit(browser, url, token) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  await page.addInitScript((login) => sessionStorage.setItem('stackd.login', login), JSON.stringify({ token }));
  const session = await page.context().newCDPSession(page);
  await session.send('Performance.enable', { timeDomain: 'threadTicks' });
  const cpuMs = async () =>
    (await session.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'TaskDuration').value * 1000;
  await page.goto(url, { waitUntil: 'commit' });
  const steps = {
    'open the run, with an empty cache': { selector: '.node, details.resource', count: 500 + 30 },
    'select a component': { click: '.node', selector: 'details.resource', count: 1 },
    'open the timeline and a log': { click: '.tabs a[href$=jobs]', selector: '.log [data-index="0"]', count: 1 },
    'return to the graph and the plan': { click: '.tabs a', selector: '.node, details.resource', count: 500 + 30 },
  };
  const times = {};
  for (const [name, step] of Object.entries(steps)) {
    const before = step.click ? await cpuMs() : 0;
    times[name] = { elapsed: await page.evaluate(painted, step), cpu: (await cpuMs()) - before };
  }
  await page.close();
  return times;
}

const [keptDir] = process.argv.slice(2);
const dataDir = keptDir ?? mkdtempSync(path.join(tmpdir(), 'bench-'));
mkdirSync(dataDir, { recursive: true });
// As root, PostgreSQL runs as another user.
chmodSync(dataDir, 0o711);
const env = { PATH: `${path.join(root, '.tools/bin')}${path.delimiter}${process.env.PATH}`, HOME: dataDir };
const command = [path.join(root, 'dist/apps/cli/src/main.js'), 'dev', '--port=0', `--data-dir=${dataDir}`];
const daemon = await startService(process.execPath, [...command, '--engine=terraform'], env, /stackd is ready/);
let browser;
try {
  const { url, token } = JSON.parse(readFileSync(path.join(dataDir, 'daemon.json'), 'utf8'));
  const run = await planned(new StackdClient({ url, token }), path.join(dataDir, 'stack'));
  browser = await chromium.launch(launchOptions());
  const visits = [];
  while (visits.length < REPEATS) visits.push(await timeOneVisit(browser, `${url}/runs/${run}`, token));
  const typical = (name, kind) => Math.round(median(visits.map((visit) => visit[name][kind])));
  console.table(
    Object.fromEntries(
      Object.keys(visits[0]).map((name) => [
        name,
        { ms: typical(name, 'elapsed'), 'page CPU ms': typical(name, 'cpu') },
      ]),
    ),
  );
} finally {
  await browser?.close();
  await daemon.stop();
  if (!keptDir) rmSync(dataDir, { recursive: true, force: true });
}
