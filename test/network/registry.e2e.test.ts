import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import path from 'node:path';
import { strToU8, zipSync } from 'fflate';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { ignore } from '#errors';
import { PLATFORM } from '../../libs/providers/src/address.js';
import { newKey, packageOf, registryRoutes, widget } from '../../libs/providers/test/support.js';
import { serveRoutes } from '../../libs/sources/test/support.js';
import { stackd, startStackd } from '../support/cli.js';
import { startDev } from '../support/daemon.js';
import { freePort, startProcess } from '../support/process.js';
import { temporaryDirectory, writeStackFiles } from '../support/stack-files.js';
import { createStack, errorsOf } from '../support/stacks.js';
import { type Certificate, loopbackCertificate, startTlsRelay } from '../support/tls.js';
import { engines, tools } from '../support/tools.js';

/** It leads to the address that a connection comes from. It is not loopback by name, so a proxy applies to it. */
const THIS_MACHINE = '0.0.0.0';
/** Only the proxy connects from here, so only the proxy reaches what listens here. */
const PROXY_ADDRESS = '127.0.0.2';

let certificate: Certificate;
beforeAll(async () => {
  certificate = await loopbackCertificate(THIS_MACHINE);
});

async function behindTls(url: string, listenOn?: string) {
  const { port } = new URL(await startTlsRelay(certificate, () => url, undefined, listenOn));
  return `${THIS_MACHINE}:${port}`;
}

const requiring = (source: string) => `required_providers {\n  p = { source = "${source}" }\n}\n`;

describe.each(engines)('stackd lock and $name', ({ name, path: program }) => {
  const packages = [widget('1.0.0'), { ...widget('1.0.0', 'another build'), platform: 'darwin_arm' }];

  async function lockWithBoth(signing = {}) {
    const source = `${await behindTls((await serveRoutes(await registryRoutes(packages, signing))).url)}/acme/widget`;
    const ours = await writeStackFiles({ 'main.tfcomponent.hcl': requiring(source) });
    const theirs = await writeStackFiles({ 'main.tf': `terraform {\n${requiring(source)}}\n` });
    const env = { HOME: theirs, NODE_EXTRA_CA_CERTS: certificate.file, SSL_CERT_FILE: certificate.file };
    const results = await Promise.all([
      stackd(['lock', ours, '--engine', name], { env }),
      startProcess(program, ['providers', 'lock', '-no-color'], { cwd: theirs, env }).result(),
    ]);
    const entries = () =>
      [ours, theirs].map((folder) =>
        readFileSync(path.join(folder, '.terraform.lock.hcl'), 'utf8').replace(/^(#.*\n)+/, ''),
      );
    return { results, entries };
  }

  it('write the same entry, with the hashes of every platform', async () => {
    const { results, entries } = await lockWithBoth();
    expect(results).toMatchObject([
      { status: 0, stderr: '' },
      { status: 0, stderr: '' },
    ]);
    const [ours, theirs] = entries();
    expect(ours).toBe(theirs);
    expect(ours).toContain(packages[1]!.zh);
  });

  it('refuse a signature by another key', async () => {
    const refused = { status: 1, stderr: expect.stringContaining('signature') };
    expect((await lockWithBoth({ listed: [await newKey()] })).results).toMatchObject([refused, refused]);
  });
});

async function startProxy() {
  const port = await freePort();
  const settings = `Port ${port}\nListen 127.0.0.1\nBind ${PROXY_ADDRESS}\nTimeout 600\nBasicAuth me open-proxy\n`;
  const proxy = startProcess('tinyproxy', ['-d', '-c', path.join(await writeStackFiles({ settings }), 'settings')]);
  onTestFinished(() => proxy.kill().then(ignore));
  const answers = () =>
    new Promise<boolean>((resolve) => {
      const socket = connect(port, '127.0.0.1', () => resolve(Boolean(socket.destroy())));
      socket.on('error', () => resolve(false));
    });
  await proxy.until(answers);
  return `http://me:open-proxy@127.0.0.1:${port}`;
}

/** It has the real null provider, and a module that uses it and fails if it can see the registry's token. */
async function startPrivateRegistry(folder: string) {
  const name = 'terraform-provider-null_v3.3.0';
  const program = path.join(tools.providerMirror, 'registry.terraform.io/hashicorp/null/3.3.0', PLATFORM, name);
  const zip = zipSync({ [name]: readFileSync(program) }, { level: 0 });
  const routes = await registryRoutes([packageOf('3.3.0', zip)], {}, 'null');
  const { url, requests } = await serveRoutes(routes, { token: 'sesame' });
  const host = await behindTls(url, PROXY_ADDRESS);
  const credentials = path.join(folder, 'credentials.json');
  await writeStackFiles({ 'credentials.json': JSON.stringify({ [host]: { token: 'sesame' } }) }, folder);
  const module = `terraform {\n${requiring(`${host}/acme/null`)}}
    resource "null_resource" "a" {
      provider = p
      provisioner "local-exec" { command = "test ! -e ${credentials} && ! env | grep -q sesame" }
    }
    output "id" { value = null_resource.a.id }`;
  routes['/module.zip'] = zipSync({ 'main.tf': strToU8(module) });
  return { host, credentials, requests };
}

it('a forward proxy carries a lock and an apply, and workers keep to the rule on addresses', async () => {
  const { host, credentials, requests } = await startPrivateRegistry(temporaryDirectory());
  const proxied = { HTTPS_PROXY: await startProxy(), NODE_EXTRA_CA_CERTS: certificate.file };
  const env = { ...proxied, STACKD_REGISTRY_CREDENTIALS_FILE: credentials };
  const args = ['--allow-network', host, '--source-credentials-file', credentials];
  const dev = await startDev({ engine: tools.terraform, args, env });
  onTestFinished(() => dev.stop().then(ignore));
  const serverUrl = `https://${await behindTls(dev.url, PROXY_ADDRESS)}`;

  const folder = await writeStackFiles({
    'main.tfcomponent.hcl': `${requiring(`${host}/acme/null`)}provider "p" "this" {}
      component "a" {
        source    = "https://${host}/module.zip"
        providers = { p = provider.p.this }
      }
      output "id" {
        type  = string
        value = component.a.id
      }`,
    'main.tfdeploy.hcl': 'deployment "test" {}',
  });
  const succeeded = { status: 0, stderr: '' };
  expect(await stackd(['lock', folder], { env })).toMatchObject(succeeded);
  const stack = await createStack(dev.client);
  const apply = ['apply', folder, '--stack', stack.name, '--auto-approve'];
  expect(await dev.cli(apply, { env: { ...proxied, STACKD_URL: serverUrl } })).toMatchObject(succeeded);
  expect(await stack.outputs()).toEqual({ id: expect.stringMatching(/^\d+$/) });

  // This worker reaches its server only through the proxy, and nobody opened the registry for it.
  const { workerToken } = JSON.parse(readFileSync(path.join(dev.dataDir, 'secrets.json'), 'utf8'));
  const flags = ['--server-url', serverUrl, '--pool', 'far', '--engine', tools.terraform];
  const worker = startStackd(['worker', ...flags, '--data-dir', temporaryDirectory()], {
    env: { ...env, STACKD_WORKER_TOKEN: workerToken },
  });
  onTestFinished(() => worker.kill().then(ignore));
  await worker.until(() => worker.output().includes('"pool":"far"'));
  const run = await (await createStack(dev.client, { pool: 'far' })).start(folder, { operation: 'plan' });
  const asked = requests.length;
  await expect.poll(async () => (await dev.client.run(run[0]!.id)).status, { interval: 200 }).toBe('failed');
  const [error] = errorsOf(await dev.client.run(run[0]!.id));
  expect(error!.detail).toContain(`--allow-network ${host}`);
  expect(requests.slice(asked)).toEqual([]);
});
