import pg from 'pg';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { ECHO, echo, moved, output, requiring, stackOf, variable } from '../language/snippets.js';
import { collect } from '../support/cli.js';
import { type Cluster, type ClusterServer, startCluster } from '../support/cluster.js';
import { startRelay } from '../support/relay.js';
import { until } from '../support/runs.js';
import { enginesSampledBy } from '../support/samples.js';
import { applied, approve, changesOf, createStack, errorsOf, settled } from '../support/stacks.js';
import { tools } from '../support/tools.js';
import { startVault, type Vault } from '../support/vault.js';

const DEPLOYMENTS = { dev: 'terraform', staging: 'opentofu', prod: 'terraform' } as const;

let cluster: Cluster;
let server: ClusterServer;
let vault: Vault;
let relay: Awaited<ReturnType<typeof startRelay>>;
const writes: string[] = [];

beforeAll(async () => {
  [cluster, vault] = await Promise.all([startCluster(), startVault()]);
  relay = await startRelay(vault.url, async ({ method, url }) => {
    if (method !== 'GET') writes.push(`${method} ${url}`);
  });
  server = await cluster.startServer();
  await cluster.startWorker({ args: ['--engine', tools.terraform, '--engine', tools.tofu] });
});
afterAll(async () => {
  relay?.stop();
  await Promise.all([cluster?.stop(), vault?.stop()]);
});

const NAME = 'variable "name" {}\n';
const policy = (name: string, more = '') => `
  resource "vault_policy" "${name}" {
    name   = "\${var.name}-${name}"
    policy = "# ${name}"
    ${more}
  }\n`;

/** Release 1 has the component `app`. Release 2 renames it, and 3 splits a resource and a child module off it. */
function release(number: 1 | 2 | 3) {
  const component = (name: string, source: string, slot = 'vault') =>
    `component "${name}" {\nsource = "./${source}"\ninputs = { name = var.name }\nproviders = { ${slot} = provider.vault.this }\n}\n`;
  const provider = `provider "vault" "this" {
    config {
      address          = "${relay.url}"
      token            = "${vault.env.VAULT_TOKEN}"
      skip_child_token = true
    }
  }\n`;
  const mount = (more = '') => `module "mount" {\nsource = "../mount"\nname = var.name\n${more}\n}\n`;
  const blocks = [
    component(number === 1 ? 'app' : 'web', 'app'),
    number > 1 ? moved('component.app', 'component.web') : '',
    number > 2 ? component('storage', 'storage', 'vault.admin') : '',
    number > 2 ? moved('component.web.vault_policy.writer', 'component.storage.vault_policy.writer') : '',
    number > 2 ? moved('component.web.module.mount', 'component.storage.module.mount') : '',
  ];
  return {
    'main.tfcomponent.hcl': requiring('vault') + variable('name') + provider + blocks.join(''),
    'main.tfdeploy.hcl': Object.keys(DEPLOYMENTS)
      .map((name) => `deployment "${name}" { inputs = { name = "${name}" } }\n`)
      .join(''),
    'app/main.tf':
      NAME + policy('reader') + (number < 3 ? policy('writer', 'depends_on = [module.mount]') + mount() : ''),
    'mount/main.tf': `${NAME}terraform {\n${requiring('vault')}}\nresource "vault_mount" "this" {\npath = var.name\ntype = "kv"\n}\n`,
    // Here the provider has an alias, and there is no default configuration. The output takes an apply of the saved plan.
    'storage/main.tf': `
      terraform {
        required_providers {
          vault = { source = "hashicorp/vault", configuration_aliases = [vault.admin] }
        }
      }
      ${NAME}${policy('writer', 'provider = vault.admin')}${mount('providers = { vault = vault.admin }')}
      output "policy" { value = vault_policy.writer.name }`,
  };
}

/** Kills the server when it has written the states of a run's moves, and has not committed them. */
async function crashDuring(action: () => Promise<unknown>) {
  const db = new pg.Client(cluster.databaseUrl);
  await db.connect();
  onTestFinished(() => db.end());
  await db.query('BEGIN; LOCK TABLE "MovedState" IN SHARE MODE');
  await action();
  await until(
    async () =>
      (await db.query(`SELECT FROM pg_locks WHERE relation = '"MovedState"'::regclass AND NOT granted`)).rowCount,
  );
  await server.kill();
  await db.query('ROLLBACK');
  await server.restart();
}

it('renames a component and then splits it, in three deployments on both engines, without one write to Vault', async () => {
  const { client } = server;
  const stack = await createStack(client);
  const [first, renamed, split] = [release(1), release(2), release(3)];
  // A deployment keeps the engine that first applied it.
  for (const [deployment, engine] of Object.entries(DEPLOYMENTS)) {
    await client.updateStack(stack.name, { engine });
    expect(applied(await stack.run(first, { autoApprove: true, deployments: [deployment] })).changes).toHaveLength(3);
  }
  await client.updateStack(stack.name, { engine: null });
  expect(writes.splice(0)).not.toEqual([]);

  const propose = async (files: typeof first, deployment: keyof typeof DEPLOYMENTS, move: number) => {
    const run = await stack.run(files, { deployments: [deployment] });
    expect(errorsOf(run)).toEqual([]);
    expect(run.engine!.name).toBe(DEPLOYMENTS[deployment]);
    expect((await client.plan(run.id, 1)).counts).toEqual({ add: 0, change: 0, remove: 0, import: 0, forget: 0, move });
    return run;
  };
  for (const deployment of ['dev', 'staging'] as const) {
    applied(await approve(client, await propose(renamed, deployment, 3)));
    applied(await approve(client, await propose(split, deployment, 2)));
  }

  // This one has missed the rename, so it makes both steps in one run.
  const late = await propose(split, 'prod', 3);
  await crashDuring(() => client.approve(late.id, {}));
  applied(await settled(client, late, 2));

  const deployments = await collect(client.deployments(stack.name));
  const components = [
    { address: 'component.storage', resources: 2 },
    { address: 'component.web', resources: 1 },
  ];
  expect(deployments).toMatchObject([{ components }, { components }, { components }]);
  expect(await stack.run(split, { operation: 'plan', deployments: ['prod'] })).toMatchObject({
    status: 'planned',
    changed: false,
  });
  const rollback = await client.rollBack({ stack: stack.name, deployment: 'staging' }, { autoApprove: true });
  expect(applied(await settled(client, rollback))).toMatchObject({
    changes: [],
    moves: [{ resources: 1 }, { resources: 1 }],
  });
  expect(writes).toEqual([]);
});

describe.each(enginesSampledBy('opentofu'))('on $name', ({ name: engine }) => {
  it("moves by computed keys into an embedded stack, and keeps a module's absolute path", async () => {
    const stack = await createStack(server.client, { engine });
    const others = {
      'main.tfdeploy.hcl': 'deployment "test" { inputs = { home = "eu" } }',
      'echo/main.tf': `${ECHO}resource "terraform_data" "here" { triggers_replace = abspath(path.module) }`,
      'region/main.tfcomponent.hcl': echo('app').replace('./echo', '../echo') + output('id', 'component.app.id'),
    };
    applied(await stack.apply(stackOf(variable('home') + echo('app') + output('id', 'component.app.id'), others)));
    const outputs = await stack.outputs();

    const embedded = `${variable('home')}stack "region" {\nsource = "./region"\nfor_each = toset([var.home])\n}\n`;
    const blocks =
      moved('component.app', 'stack.region[var.home].component.app') + output('id', 'stack.region[var.home].id');
    const run = applied(await stack.apply(stackOf(embedded + blocks, others)));
    expect(changesOf(run)).toEqual([]);
    expect(run.moves).toMatchObject([{ to: { component: 'stack.region["eu"].component.app' }, resources: 2 }]);
    expect(await stack.outputs()).toEqual(outputs);
  });
});
