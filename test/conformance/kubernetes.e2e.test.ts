import { readFileSync } from 'node:fs';
import { appendFile, copyFile, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { decodeJwt } from 'jose';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { copyExample, edit, succeeded } from '../identity/support/examples.js';
import { startReceiver, tokenStack } from '../identity/support/token-stack.js';
import { type Kubernetes, startKubernetes } from '../support/kubernetes.js';
import { writeStackFiles } from '../support/stack-files.js';
import { applied, approve, changesOf, errorsOf, useDaemon } from '../support/stacks.js';
import { loopbackCertificate, startTlsRelay } from '../support/tls.js';

const CASE = path.join(import.meta.dirname, 'kubernetes', 'custom-resource-beside-definition');
const read = (name: string) => readFileSync(path.join(CASE, name), 'utf8');
const [created, destroyed] = JSON.parse(read('case.json')).steps.map((step) => step.expect);

const certificate = await loopbackCertificate();
const issuer = await startTlsRelay(certificate, (): string => daemon.dev.url);
const daemon = useDaemon({ args: ['--public-url', issuer] });
const stackd = async (args: string[], cwd?: string) => succeeded(await daemon.dev.cli(args, { cwd }));

let cluster: Kubernetes;
beforeAll(async () => {
  cluster = await startKubernetes(certificate, (await stackd(['trust', 'kubernetes', '--issuer-only'])).stdout);
});
afterAll(() => cluster?.stop());

/** The case's stack, in an API group of its own so that tests can share the server. */
function stackIn(group: string) {
  return {
    'main.tfcomponent.hcl': read('1/main.tfcomponent.hcl'),
    'main.tfdeploy.hcl': `deployment "test" {\n inputs = { host = "${cluster.url}", token = "${cluster.token}" }\n}`,
    'both/main.tf': read('1/both/main.tf').replaceAll('both.test', group),
  };
}

/** The same, with the resource in a second component. */
function splitStackIn(group: string) {
  const files = stackIn(group);
  const [definition, resource] = files['both/main.tf'].split(/(?=resource "kubernetes_manifest" "widget")/);
  const second = `component "widget" {
    source     = "./widget"
    providers  = { kubernetes = provider.kubernetes.this }
    depends_on = [component.both]
  }`;
  return {
    ...files,
    'main.tfcomponent.hcl': files['main.tfcomponent.hcl'] + second,
    'both/main.tf': definition!,
    'widget/main.tf': resource!.replace(/depends_on.*/, ''),
  };
}

function labelled(files: Record<string, string>) {
  const label = (text: string) => text.replace('name = "one"', 'name = "one", labels = { size = "large" }');
  return Object.fromEntries(Object.entries(files).map(([name, text]) => [name, label(text)]));
}

const forbidden = (text: string) => ({ status: 403, text: expect.stringContaining(text) });

// Each start of the provider reads the cluster's whole schema, so only the case itself runs on both engines.
describe('a custom resource', () => {
  it.concurrent.each(['terraform', 'opentofu'] as const)(
    'beside its definition waits a round on %s, and is changed and destroyed in one',
    async (engine) => {
      const component = 'component.both';
      const group = `${engine}.${component}.test`;
      const widget = () => cluster.call(`GET /apis/${group}/v1/widgets/one`);
      const [stack, files] = [await daemon.stack({ engine }), stackIn(group)];

      const first = await stack.run(files);
      expect(errorsOf(first)).toEqual([]);
      expect((await stack.client.plan(first.id, 1)).deferred).toMatchObject([
        {
          component,
          resources: [{ address: 'kubernetes_manifest.widget', reason: 'its provider cannot plan it yet' }],
        },
      ]);
      const run = applied(await approve(stack.client, await approve(stack.client, first)));
      expect([run.rounds, changesOf(run)]).toEqual([created.rounds, created.changes]);

      const changed = applied(await stack.apply(labelled(files)));
      // The provider replaces a resource without a schema when its shape changes.
      expect([changed.rounds, changesOf(changed)]).toEqual([
        1,
        [`${component} kubernetes_manifest.widget delete,create`],
      ]);
      expect(JSON.parse((await widget()).text).metadata.labels).toEqual({ size: 'large' });

      const removal = applied(await stack.destroy(labelled(files)));
      expect([removal.rounds, changesOf(removal)]).toEqual([destroyed.rounds, destroyed.changes]);
      expect((await widget()).status).toBe(404);
    },
  );

  it.concurrent('waits for a definition that is another instance of the same block', async () => {
    const files = stackIn('instances.test');
    const [kind, widget] = files['both/main.tf'].match(/(?<=manifest = )\{.*?\n {2}\}/gs)!;
    const module = `locals {\n manifests = { kind = ${kind}, widget = ${widget} }\n}
      resource "kubernetes_manifest" "all" {
        for_each = toset(keys(local.manifests))
        manifest = local.manifests[each.key]
      }
      output "name" { value = kubernetes_manifest.all["widget"].manifest.metadata.name }`;
    const run = applied(await (await daemon.stack({ engine: 'opentofu' })).apply({ ...files, 'both/main.tf': module }));
    expect([run.rounds, changesOf(run).length]).toEqual([2, 2]);
  });
});

it.concurrent("fails, with the provider's warning, if nothing defines the kind", async () => {
  const run = await (
    await daemon.stack()
  ).apply({
    ...splitStackIn('undefined.test'),
    'both/main.tf': 'terraform {\n required_providers {\n kubernetes = { source = "hashicorp/kubernetes" }\n}\n}',
  });
  expect(errorsOf(run)).toMatchObject([
    { summary: 'No progress is possible', detail: expect.stringContaining('kubernetes_manifest.widget') },
  ]);
  expect(JSON.stringify(run.diagnostics)).toContain('CRD may not be installed');
});

describe('examples/kubernetes', () => {
  const FLAGS = '/apis/shop.example.com/v1/featureflags';
  const tokens = new Map<string, string>();
  let folder: string;
  const file = (name: string) => path.join(folder, name);
  const run = async (command: string) => (await stackd([command, '--auto-approve', '--json'], folder)).json.runs[0];
  const isEnabled = async () => JSON.parse((await cluster.call(`GET ${FLAGS}/new-checkout`)).text).spec?.enabled;
  const kubectl = async (...args: string[]) => succeeded(await cluster.kubectl(...args));

  function write(as: string, name: string, query = '') {
    const body = { apiVersion: 'shop.example.com/v1', kind: 'FeatureFlag', metadata: { name } };
    return cluster.call(`PATCH ${FLAGS}/${name}?fieldManager=test${query}`, { as, body });
  }

  /** Of an apply of a stack that has `dev` and `prod`, and does nothing else. */
  async function applyToken(stack: string, deployment: string) {
    let token = '';
    const url = await startReceiver((body) => void (token = body));
    const files = tokenStack(`resource "terraform_data" "this" {
      triggers_replace = "${url}"
      provisioner "local-exec" { command = "curl -fsS -d \${var.token} ${url}" }
    }`);
    const inputs = 'inputs = { token = identity_token.k8s.jwt, unused = "" }';
    files['main.tfdeploy.hcl'] = `identity_token "k8s" { audience = ["k8s.workload.identity"] }
      deployment "dev" { ${inputs} }
      deployment "prod" { ${inputs} }`;
    const args = ['apply', '--stack', stack, '--deployment', deployment, '--auto-approve'];
    await stackd(args, await writeStackFiles(files));
    return token;
  }

  // As its README says, with a relay before the cluster that keeps each operation's token.
  beforeAll(async () => {
    const host = await startTlsRelay(
      certificate,
      () => cluster.url,
      ({ headers }) => {
        const token = headers.authorization!.replace('Bearer ', '');
        tokens.set(decodeJwt<{ terraform_operation: string }>(token).terraform_operation, token);
      },
    );
    folder = await copyExample('kubernetes');
    await stackd(['stack', 'set', '--project', 'Default Project'], folder);
    const { stdout } = await stackd(['trust', 'kubernetes', '--deployment', 'dev', '--roles-only'], folder);
    await writeFile(file('trust/stackd.yaml'), stdout);
    await kubectl('apply', '-f', file('trust'));
    await copyFile(certificate.file, file('cluster-ca.pem'));
    await edit(file('deployments.tfdeploy.hcl'), 'https://127.0.0.1:6443', host);
  });

  async function createAndChange(components: { definition: string; flags: string }) {
    const flag = `${components.flags} kubernetes_manifest.flag["new-checkout"]`;
    const first = await run('apply');
    expect([first.rounds, changesOf(first), await isEnabled()]).toEqual([
      2,
      [`${components.definition} kubernetes_manifest.definition create`, `${flag} create`],
      false,
    ]);
    await edit(file('deployments.tfdeploy.hcl'), 'new-checkout = false', 'new-checkout = true');
    expect([changesOf(await run('apply')), await isEnabled()]).toEqual([[`${flag} update`], true]);
  }

  async function destroy() {
    expect(changesOf(await run('destroy'))).toEqual([
      expect.stringMatching(/definition delete$/),
      expect.stringMatching(/flag\S+ delete$/),
    ]);
    expect((await kubectl('get', 'customresourcedefinitions')).stdout).not.toContain('featureflags');
  }

  it('creates a definition and its resource in one apply, and changes it', () =>
    createAndChange({ definition: 'component.definition', flags: 'component.flags' }));

  it("lets the plan's token read, and refuses it a write", async () => {
    const as = tokens.get('plan')!;
    expect((await cluster.call(`GET ${FLAGS}/new-checkout`, { as })).status).toBe(200);
    expect(await write(as, 'new-checkout')).toMatchObject(forbidden('cannot patch'));
    expect(await cluster.call(`DELETE ${FLAGS}/new-checkout`, { as })).toMatchObject(forbidden('cannot delete'));
    expect((await write(tokens.get('apply')!, 'new-checkout')).status).toBe(200);
  });

  it("needs a write's rights for a dry run, and the policy keeps a plan to that", async () => {
    const as = tokens.get('plan')!;
    const dryRun = (name: string) => write(as, name, '&dryRun=All');
    async function grant(verb: string) {
      await kubectl('create', 'clusterrole', verb, `--verb=${verb}`, '--resource=featureflags');
      await kubectl(
        'create',
        'clusterrolebinding',
        verb,
        `--clusterrole=${verb}`,
        `--user=stackd:${decodeJwt(as).sub}`,
      );
    }
    expect(await dryRun('new-checkout')).toMatchObject(forbidden('cannot patch'));
    await grant('patch');
    await expect.poll(() => dryRun('new-checkout')).toMatchObject({ status: 200 });
    expect((await dryRun('another')).status).toBe(403);
    await grant('create');
    await expect.poll(() => dryRun('another')).toMatchObject({ status: 201 });
    for (const name of ['new-checkout', 'another']) {
      expect(await write(as, name)).toMatchObject(forbidden('A plan may make dry runs only'));
    }
    await kubectl('delete', 'clusterrolebinding', 'patch', 'create');
  });

  it('destroys both', destroy);

  it('does the same in one component', async () => {
    const flags = await readFile(file('flags/main.tf'), 'utf8');
    const apiVersion = '"${kubernetes_manifest.definition.manifest.spec.group}/v1"';
    await appendFile(
      file('definition/main.tf'),
      flags.slice(flags.indexOf('variable "flags"')).replace('var.api_version', apiVersion),
    );
    const [components] = (await readFile(file('components.tfcomponent.hcl'), 'utf8')).split('component "flags"');
    await writeFile(
      file('components.tfcomponent.hcl'),
      components!.replace('"./definition"', '"./definition"\n inputs = { flags = var.flags }'),
    );
    await edit(file('deployments.tfdeploy.hcl'), 'new-checkout = true', 'new-checkout = false');
    await createAndChange({ definition: 'component.definition', flags: 'component.definition' });
    await destroy();
  });

  it("gives its rights to each of the deployment's components, and to no other deployment or stack", async () => {
    const list = async (stack: string, deployment: string) =>
      cluster.call('GET /apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
        as: await applyToken(stack, deployment),
      });
    await stackd(['stack', 'set', '--stack', 'other', '--project', 'Default Project']);
    expect(await list('other', 'dev')).toMatchObject(forbidden('stack:other:deployment:dev:operation:apply'));
    expect(await list('shop', 'prod')).toMatchObject(forbidden('stack:shop:deployment:prod:operation:apply'));
    await stackd(['stack', 'set', '--stack', 'shop', '--component-in-subject']);
    expect((await list('shop', 'dev')).status).toBe(200);
  });
});

describe('with the gateway off', () => {
  const direct = useDaemon({ args: ['--gateway', 'off'] });

  it('says that a deferral needs it', async () => {
    const run = await (await direct.stack()).apply(stackIn('direct.test'));
    expect(errorsOf(run).map(({ summary }) => summary)).toContain('Deferring a resource needs the provider gateway');
  });
});
