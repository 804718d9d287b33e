import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { identifyEngine } from '#engine';
import { type Bench, gates, startBench } from '../../apps/worker/test/support/bench.js';
import { Component, resultOf, until } from '../../apps/worker/test/support/component.js';
import { fakeEngine } from '../../apps/worker/test/support/fake-engine.js';
import { atPlan } from '../sandbox/stack.js';
import { serveOnLoopback } from '../support/loopback.js';
import { descendantsOf, isAlive } from '../support/process.js';
import { tools } from '../support/tools.js';
import { serve } from '../../libs/sources/test/support.js';

const engine = await identifyEngine(tools.terraform);
const hello = () => serveOnLoopback((_, response) => response.end('hello'));
const [open, closed] = await Promise.all([hello(), hello()]);
const network = { allow: [`localhost:${new URL(open).port}`], deny: [] };
const get = (url: string) => `curl -s ${url} || printf refused`;

let bench: Bench;
beforeAll(async () => {
  bench = await startBench();
});
afterAll(() => bench.stop());

it.each([
  { title: 'through the gateway', settings: { gateway: 'on' }, found: 'hello refused' },
  { title: 'without the gateway', settings: { gateway: 'off' }, found: 'hello refused' },
  { title: "on the host's network", settings: { sandboxNetwork: 'host' }, found: 'hello hello' },
] as const)('a provider $title gets: $found', async ({ settings, found }) => {
  const { pool } = await bench.startWorker({ network, ...settings });
  const module = `${atPlan('try', `${get(open)}; printf ' '; ${get(closed)}`)}
    output "found" { value = data.local_command.try.stdout }`;
  const { outputs } = await new Component(
    bench,
    engine,
    { module, providers: ['local'], outputs: ['found'] },
    { pool },
  ).plan();
  expect(JSON.stringify(outputs)).toContain(found);
});

describe("a worker's namespaces", () => {
  async function startWorker(settings: Parameters<Bench['startWorker']>[0] = {}) {
    const before = descendantsOf(process.pid);
    const worker = await bench.startWorker({
      network,
      engines: [fakeEngine()],
      sandboxPaths: [tools.terraform, gates, process.execPath],
      ...settings,
    });
    onTestFinished(() => worker.close());
    const start = (script: string) => {
      const files = { 'app/plan.sh': `(${script}) >&2; exit 1` };
      return new Component(bench, engine, { module: '', files }, { pool: worker.pool }).startPlan();
    };
    const run = async (script: string) => {
      const job = await start(script);
      await resultOf(job, 'failed');
      return job.log;
    };
    const processes = (program?: string) => descendantsOf(process.pid, program).filter((pid) => !before.includes(pid));
    return { ...worker, start, run, processes };
  }

  it('keep two running jobs apart, although loopback is open', async () => {
    const started = await serve((_, response) => response.end());
    const worker = await startWorker({ allowLoopback: true });
    const server = `http.createServer((_, r) => r.end("hello")).listen(18001, () => fetch("${started.url}"))`;
    const reach = `${get('127.0.0.1:18001')}; ${get('192.0.0.2:18001')}; echo`;
    const first = await worker.start(`${process.execPath} -e '${server}' & await ${gates}/asked; ${reach}; kill $!`);
    await until(() => started.requests.length > 0);
    expect(await worker.run(`sleep 1; ${reach}`)).toContain('refusedrefused');
    writeFileSync(path.join(gates, 'asked'), '');
    await until(() => first.log.includes('hello'));
  });

  it('are passed on only by a job that sent nothing', async () => {
    const worker = await startWorker();
    const pasta = worker.processes('pasta');
    expect(pasta).toHaveLength(1);
    await worker.run('true');
    await worker.run('true');
    expect(worker.processes('pasta')).toEqual(pasta);

    const connections = `echo connections: $(grep -c -v -e ' 0A ' -e local_address /proc/net/tcp)`;
    expect(await worker.run(`${get(open)}; ${connections}`)).toMatch(/helloconnections: [1-9]/);
    expect(await worker.run(connections)).toContain('connections: 0');
    await until(() => !pasta.some(isAlive));
  });

  it('show a job as the same user as the worker', async () => {
    const worker = await startWorker();
    expect(await worker.run('echo "user $(id -u):$(id -g)"')).toContain(
      `user ${process.getuid!()}:${process.getgid!()}`,
    );
  });

  it('are replaced when pasta dies', async () => {
    const worker = await startWorker();
    const [pasta] = worker.processes('pasta');
    const shell = Number(/^PPid:\s+(\d+)/m.exec(readFileSync(`/proc/${pasta}/status`, 'utf8'))![1]);
    process.kill(pasta!, 'SIGKILL');
    await until(() => !isAlive(shell));
    expect(await worker.run(`${get(open)}; echo`)).toContain('hello');
  });

  it('reach a listener that starts during the job, if loopback is open', async () => {
    const started = await serve((_, response) => response.end());
    const worker = await startWorker({ allowLoopback: true });
    const job = await worker.start(
      `curl -s ${started.url}; await ${gates}/url; until curl -s $(cat ${gates}/url); do sleep 0.1; done; echo`,
    );
    await until(() => started.requests.length > 0);
    writeFileSync(path.join(gates, 'url'), await hello());
    await until(() => job.log.includes('hello'));
  });

  it('end with their worker', async () => {
    const worker = await startWorker();
    await worker.run(get(open));
    await until(() => worker.processes('pasta').length > 0);
    await worker.close();
    await until(() => !worker.processes().some(isAlive));
  });
});
