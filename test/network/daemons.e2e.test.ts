import { describe, expect, it, onTestFinished } from 'vitest';
import { asOrdinaryUser, atPlan, pathWithout, stackOf } from '../sandbox/stack.js';
import { stackd } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { startDev } from '../support/daemon.js';
import { serveOnLoopback } from '../support/loopback.js';
import { descendantsOf, freePort, isAlive } from '../support/process.js';
import { temporaryDirectory } from '../support/stack-files.js';
import { tools } from '../support/tools.js';

const hello = async () => new URL(await serveOnLoopback((_, response) => response.end('hello'))).port;

it('stackd dev opens loopback but not its database, and leaves nothing when it is killed', async () => {
  const denied = await hello();
  const args = ['--deny-network', `localhost:${denied}`];
  const dev = await startDev({ engine: tools.tofu, args, through: asOrdinaryUser });
  onTestFinished(async () => {
    await dev.kill();
  });
  const ports = { later: await hello(), denied, database: new URL(await dev.databaseUrl()).port };
  const tries = Object.entries(ports).map(
    ([name, port]) => `bash -c ': </dev/tcp/127.0.0.1/${port}' 2>/dev/null && printf '${name} '`,
  );
  const stack = await stackOf(`${atPlan('try', `${tries.join('; ')}; id -u`)}
    output "found" { value = trimspace(data.local_command.try.stdout) }`);
  const applied = await dev.cli(['apply', stack, '--stack', 'probe', '--auto-approve']);
  expect(applied.status, applied.stdout + applied.stderr).toBe(0);
  const { found } = (await dev.cli(['output', '--stack', 'probe', '--deployment', 'test', '--json'])).json;
  expect(found.value).toBe(`later ${process.getuid!() || 1000}`);

  expect(descendantsOf(dev.pid, 'pasta')).not.toHaveLength(0);
  const started = descendantsOf(dev.pid);
  process.kill(descendantsOf(dev.pid, 'node')[0]!, 'SIGKILL');
  await dev.kill();
  await expect.poll(() => started.filter(isAlive)).toEqual([]);
});

it('stackd worker closes loopback, and each way out opens it', async () => {
  const cluster = await startCluster({ env: { STACKD_SANDBOX_NETWORK: '' } });
  onTestFinished(() => cluster.stop());
  const [server, port] = await Promise.all([cluster.startServer(), hello()]);
  const stack = await stackOf(`${atPlan('try', `curl -s 127.0.0.1:${port} || printf refused`)}
    output "found" { value = "job: \${data.local_command.try.stdout}" }`);
  const PATH = pathWithout('pasta');
  const cases = [
    { args: [], found: 'refused' },
    { args: ['--allow-network', `localhost:${port}`], found: 'hello' },
    { args: ['--sandbox-network', 'host', '--sandbox-path', PATH], env: { PATH }, found: 'hello' },
    { args: ['--sandbox=off'], env: { PATH }, found: 'hello' },
  ];
  for (const { args, env, found } of cases) {
    const worker = await cluster.startWorker({ args, env: { STACKD_ALLOW_NETWORK: '', ...env } });
    const { stdout, stderr } = await server.cli(['plan', stack, '--stack', 'probe']);
    expect(stdout + stderr, args.join(' ')).toContain(`job: ${found}`);
    expect(await worker.stop()).toBe(0);
  }
});

describe('without pasta', () => {
  const PATH = pathWithout('pasta');
  const REFUSAL = /Network isolation does not work: passt \(pasta\) is not on PATH[^]*--sandbox-network host/;
  const ofWorker = () => ({
    PATH,
    STACKD_ENGINE: tools.tofu,
    STACKD_DATA_DIR: temporaryDirectory(),
    STACKD_WORKER_TOKEN: 'unused',
  });

  it('stackd dev warns once and starts, unless it is told to isolate', async () => {
    const dev = await startDev({ engine: tools.tofu, env: { PATH, STACKD_SANDBOX_NETWORK: '' } });
    await dev.stop();
    expect(dev.output().match(/Warning: there is no network isolation.*pasta/g)).toHaveLength(1);
    await expect(startDev({ engine: tools.tofu, env: { PATH } })).rejects.toThrow(REFUSAL);
  });

  it('stackd worker refuses to start, and names the way out', async () => {
    const env = { ...ofWorker(), STACKD_SERVER_URL: `http://127.0.0.1:${await freePort()}` };
    expect(await stackd(['worker'], { env })).toMatchObject({ status: 1, stderr: expect.stringMatching(REFUSAL) });
    expect(await stackd(['worker', '--sandbox=off', '--sandbox-network=isolated'], { env })).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('Network isolation needs the sandbox'),
    });
  });

  it.each([
    { flags: [], status: 'failed' },
    { flags: ['--sandbox-network=host'], status: 'skipped' },
    { flags: ['--sandbox=off'], status: 'skipped' },
  ])("stackd doctor $flags finds a worker's network $status", async ({ flags, status }) => {
    const { json } = await stackd(['doctor', '--json', ...flags], { env: ofWorker() });
    expect(json.findings).toContainEqual(expect.objectContaining({ check: 'network', status }));
  });
});
