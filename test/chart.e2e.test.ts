import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, expect, it, onTestFinished } from 'vitest';
import { LINK_LOCAL_RANGES, METADATA_RANGES } from '#network';
import { accessTo, repository, stackdProgram } from './support/cli.js';
import { startKubernetes } from './support/kubernetes.js';
import { startPostgres } from './support/postgres.js';
import { freePort, startProcess } from './support/process.js';
import { temporaryDirectory, writeStackFiles } from './support/stack-files.js';
import { loopbackCertificate } from './support/tls.js';
import { tools } from './support/tools.js';
import { startValkey } from './support/valkey.js';

const chart = path.join(repository, 'deploy/stackd');
const folder = temporaryDirectory();
const [, documented] = /```yaml\n(.*?)```/s.exec(readFileSync(path.join(repository, 'docs/kubernetes.md'), 'utf8'))!;
writeFileSync(path.join(folder, 'values.yaml'), documented!);

const NO_ISSUER = 'apiVersion: apiserver.config.k8s.io/v1\nkind: AuthenticationConfiguration\njwt: []\n';
const cluster = await startKubernetes(await loopbackCertificate(), NO_ISSUER);
afterAll(() => cluster.stop());
for (const level of ['restricted', 'privileged']) {
  const metadata = { name: level, labels: { 'pod-security.kubernetes.io/warn': level } };
  const body = { apiVersion: 'v1', kind: 'Namespace', metadata };
  await cluster.call(`PATCH /api/v1/namespaces/${level}?fieldManager=test`, { body });
}

const helm = (...args: string[]) =>
  startProcess(tools.helm, [...args, '--values=values.yaml'], { cwd: folder, env: { HOME: folder } }).result();

/** The objects as the API server would store them, by kind and name. It must have no warning about them. */
async function dryRun(namespace: string, ...values: string[]) {
  const rendered = await helm('template', 'stackd', chart, ...values.map((value) => `--set=${value}`));
  expect(rendered.stderr).toBe('');
  const file = path.join(folder, 'rendered.yaml');
  writeFileSync(file, rendered.stdout);
  const options = ['--dry-run=server', '--validate=strict', '--output=json', `--namespace=${namespace}`];
  const { stdout, stderr } = await cluster.kubectl('create', ...options, `--filename=${file}`);
  expect(stderr).toBe('');
  const objects = JSON.parse(`[${stdout.replaceAll('\n}\n{', '\n},{')}]`);
  return Object.fromEntries<any>(objects.map((each: any) => [`${each.kind}/${each.metadata.name}`, each.spec]));
}

it('passes the lint, and a dry run with a pool that scales and drains longer', async () => {
  expect(await helm('lint', '--strict', chart)).toMatchObject({ status: 0, stderr: '' });
  const objects = await dryRun('privileged');
  const [usual, writers] = [objects['StatefulSet/stackd-default'], objects['StatefulSet/stackd-writers']];
  expect([usual, writers].map(({ template }) => template.spec.terminationGracePeriodSeconds)).toEqual([660, 3960]);
  expect(Object.keys(objects).filter((name) => name.startsWith('Horizontal'))).toEqual([
    'HorizontalPodAutoscaler/stackd-writers',
  ]);
  expect(usual.template.spec.containers[0].resources.limits).toHaveProperty(['devices.example.com/tun'], '1');
  expect(JSON.stringify([usual, writers])).not.toMatch(/database-url|queue-url|encryption-key|admin-token/);

  const blocks = objects['NetworkPolicy/stackd-workers'].egress.at(-1).to;
  expect(blocks.flatMap(({ ipBlock }: any) => ipBlock.except).sort()).toEqual(
    ['10.0.8.0/24', ...LINK_LOCAL_RANGES, ...METADATA_RANGES].sort(),
  );
});

it('meets the restricted standard without the sandbox, and installs workers alone', async () => {
  expect(await dryRun('restricted', 'worker.settings.sandbox=off')).toHaveProperty(['Deployment/stackd']);
  const remote = await dryRun('privileged', 'server.enabled=false', 'pools.default=null');
  expect(Object.keys(remote).filter((name) => !/-(writers|workers)$/.test(name))).toEqual([]);
  expect(remote['StatefulSet/stackd-writers'].template.spec.containers[0].env).toContainEqual({
    name: 'STACKD_SERVER_URL',
    value: 'https://stackd.example.com',
  });
});

it.each([
  ['worker.tunResource=', 'needs /dev/net/tun'],
  ['server.settings.encryption-key=abc', 'encryption-key is a secret'],
  ['pools.writers.replica=1', 'replica'],
])('refuses %s', async (value, cause) => {
  expect(await helm('template', chart, `--set=${value}`)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(cause),
  });
});

it("deploys the quick start with its containers' commands, variables and probes, as plain processes", async () => {
  const [postgres, valkey, port] = await Promise.all([startPostgres(), startValkey(), freePort()]);
  onTestFinished(async () => {
    await Promise.all([postgres.stop(), valkey.stop()]);
  });
  const url = `http://127.0.0.1:${port}`;
  const secret: Record<string, string> = {
    'database-url': postgres.url,
    'queue-url': valkey.url,
    'encryption-key': randomBytes(32).toString('base64'),
    'worker-token': randomBytes(32).toString('hex'),
    'admin-token': randomBytes(32).toString('hex'),
  };
  const objects = await dryRun('privileged', `server.settings.port=${port}`, 'server.settings.host=127.0.0.1');

  /** What a kubelet would see to: the volumes, the Service's name, the image's programs and the probe. */
  async function startPod({ volumes, containers: [container] }: any) {
    const sources = volumes.flatMap(({ projected }: any) => projected?.sources ?? []);
    const files = sources
      .flatMap((source: any) => source.secret.items)
      .map(({ key, path }: any) => [path, secret[key]]);
    let variables = JSON.stringify(container.env).replace('http://stackd:7420', url);
    for (const { name, mountPath } of container.volumeMounts) {
      const volume = name === 'secrets' ? await writeStackFiles(Object.fromEntries(files)) : temporaryDirectory();
      variables = variables.replaceAll(`"${mountPath}`, `"${volume}`);
    }
    const env = Object.fromEntries(JSON.parse(variables).map(({ name, value }: any) => [name, value]));
    env.PATH = `${path.dirname(tools.tofu)}:${process.env.PATH}`;
    const start = (words: string[]) => {
      const [program, ...args] = words.map((word) => (word === 'stackd' ? stackdProgram : word));
      return startProcess(program!, args, { env });
    };
    const pod = start(['stackd', ...container.args]);
    onTestFinished(async () => {
      await pod.kill();
    });
    const { exec, httpGet } = container.readinessProbe;
    await pod.until(async () =>
      exec ? (await start(exec.command).exited) === 0 : (await fetch(url + httpGet.path).catch(() => {}))?.ok === true,
    );
    return pod;
  }

  const server = await startPod(objects['Deployment/stackd'].template.spec);
  const worker = await startPod(objects['StatefulSet/stackd-writers'].template.spec);
  const { cli, client } = accessTo(url, secret['admin-token']!);
  await client.createStack({ name: 'quickstart', pool: 'writers' });
  const { json } = await cli(['apply', path.join(repository, 'examples/quickstart'), '--auto-approve', '--json']);
  expect(json).toMatchObject({ diagnostics: [], runs: [{ status: 'applied' }] });

  const metrics = await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${secret['admin-token']}` } });
  const scraped = await metrics.text();
  for (const { external } of objects['HorizontalPodAutoscaler/stackd-writers'].metrics) {
    expect(scraped).toContain(`${external.metric.name}{pool="${external.metric.selector.matchLabels.pool}"} 0`);
  }
  expect([await worker.stop(), await server.stop()]).toEqual([0, 0]);
});
