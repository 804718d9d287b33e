import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { person } from '../access/support.js';
import { collect } from '../support/cli.js';
import { startRelay } from '../support/relay.js';
import { enginesSampledBy } from '../support/samples.js';
import { applied, approve, changesOf, createStack, errorsOf } from '../support/stacks.js';
import { tools } from '../support/tools.js';
import { startVault, type Vault } from '../support/vault.js';
import { searchableDev, type Searchable } from './support/installations.js';
import { search } from './support/places.js';

const VAULT = 'terraform {\n required_providers {\n vault = { source = "hashicorp/vault" }\n }\n}\n';

const stackFiles = (address: string, name: string) => ({
  'main.tfcomponent.hcl': `
    required_providers { vault = { source = "hashicorp/vault" } }
    variable "jwt" {
      type      = string
      ephemeral = true
    }
    provider "vault" "job" {
      config {
        address          = "${address}"
        skip_child_token = true
        auth_login_jwt {
          role = terraform.applying ? "apply" : "plan"
          jwt  = var.jwt
        }
      }
    }
    component "login" {
      source    = "./login"
      inputs    = { mount = "secret" }
      providers = { vault = provider.vault.job }
    }
    provider "vault" "second" {
      config {
        address          = "${address}"
        skip_child_token = true
        token            = component.login.credential.token
      }
    }
    component "app" {
      source    = "./app"
      inputs    = { token = component.login.credential.token }
      providers = { vault = provider.vault.second }
    }`,
  'main.tfdeploy.hcl': `
    identity_token "vault" { audience = ["vault"] }
    deployment "test" { inputs = { jwt = identity_token.vault.jwt } }`,
  'login/main.tf': `${VAULT}
    variable "mount" {}
    module "fetch" {
      source = "./fetch"
      mount  = var.mount
    }
    output "credential" {
      value     = module.fetch.credential
      ephemeral = true
    }`,
  'login/fetch/main.tf': `
    variable "mount" {}
    ephemeral "vault_kv_secret_v2" "this" {
      mount = var.mount
      name  = terraform.applying ? "apply" : "plan"
    }
    output "credential" {
      value     = ephemeral.vault_kv_secret_v2.this.data
      ephemeral = true
    }`,
  'app/main.tf': `${VAULT}
    variable "token" { ephemeral = true }
    resource "vault_policy" "this" {
      name   = "app-${name}"
      policy = "# Grants nothing."
    }`,
});

describe('a login component on Vault', () => {
  const credentials = { plan: randomUUID(), apply: randomUUID() };
  let stackd: Searchable;
  let vault: Vault;
  const leaks = () => search(stackd.places, Object.values(credentials));

  // Each role can fetch only its own credential, and only that of the apply can write.
  beforeAll(async () => {
    [stackd, vault] = await Promise.all([
      searchableDev({ engine: tools.terraform, args: ['--engine', tools.tofu] }),
      startVault(),
    ]);
    await vault.call('POST sys/auth/jwt', { type: 'jwt' });
    await vault.call('POST auth/jwt/config', { oidc_discovery_url: stackd.server.url });
    const allow = (name: string, path: string, capabilities: string[]) =>
      vault.call(`PUT sys/policies/acl/${name}`, { policy: JSON.stringify({ path: { [path]: { capabilities } } }) });
    await allow('plan', 'sys/policies/acl/app-*', ['read']);
    await allow('apply', 'sys/policies/acl/app-*', ['read', 'create', 'update', 'delete']);
    for (const [operation, token] of Object.entries(credentials)) {
      await vault.call('POST auth/token/create', { id: token, policies: [operation] });
      await vault.call(`POST secret/data/${operation}`, { data: { token } });
      await allow(`fetch-${operation}`, `secret/data/${operation}`, ['read']);
      await vault.call(`POST auth/jwt/role/${operation}`, {
        role_type: 'jwt',
        user_claim: 'sub',
        bound_audiences: ['vault'],
        bound_claims: { terraform_operation: operation, terraform_component: 'component.app' },
        token_policies: [`fetch-${operation}`],
      });
    }
  });
  afterAll(() => Promise.all([vault?.stop(), stackd?.stop()]));

  it.each(enginesSampledBy('terraform'))(
    'lets a second provider read at plan and write at apply, on $name',
    async ({ name }) => {
      const requests = new Set<string>();
      let duringApply: { leaks: string[]; calls: string[] } | undefined;
      const relay = await startRelay(vault.url, async ({ method, url, headers }) => {
        if (!url?.endsWith(`/app-${name}`)) return;
        const [operation] = Object.entries(credentials).find(([, token]) => token === headers['x-vault-token']) ?? [];
        requests.add(`${method} as ${operation}`);
        if (method !== 'PUT') return;
        const calls = await search({ decrypted: stackd.places.decrypted }, ['module "login_']);
        duringApply = { leaks: await leaks(), calls };
      });
      try {
        const stack = await createStack(stackd.server.client, { engine: name });
        const files = stackFiles(relay.url, name);
        const run = applied(await stack.apply(files));
        expect(changesOf(run)).toEqual(['component.app vault_policy.this create']);
        expect(run.components.map(({ component }) => component)).toEqual(['component.app']);
        expect([...requests]).toEqual(['PUT as apply', 'GET as apply']);
        // The saved plan was among what was searched.
        expect(duringApply).toEqual({ leaks: [], calls: expect.arrayContaining(['decrypted: JobArtifact.content']) });
        expect(JSON.stringify(await stack.state('component.app'))).not.toContain('login');

        requests.clear();
        const destroy = await stack.run(files, { operation: 'destroy' });
        expect(errorsOf(destroy)).toEqual([]);
        expect([...requests]).toEqual(['GET as plan']);
        applied(await approve(stack.client, destroy));
        expect([...requests]).toEqual(['GET as plan', 'DELETE as apply']);
      } finally {
        relay.stop();
      }
    },
  );

  it.each(enginesSampledBy('terraform'))(
    'keeps debug logs and plans as JSON that hold no credential, on $name',
    async ({ name }) => {
      const { client } = stackd.server;
      const stack = await createStack(client, { engine: name });
      const request = { autoApprove: true, debug: true, planJson: true };
      const run = applied(await stack.run(stackFiles(vault.url, `debug-${name}`), request));
      const jobs = (await collect(client.jobs(run.id))).filter(({ component }) => component);
      expect(jobs).toHaveLength(2);
      const reader = await person(stackd.server, 'admin', stack);
      for (const { id, kind } of jobs) {
        const log = await client.debugLog(id);
        expect(log).toMatch(/\] engine: Starting graph walk/);
        expect(log).toMatch(/\] vault: .*PUT \/v1\/auth\/jwt\/login HTTP/);
        expect(log).toContain(`GET /v1/secret/data/${kind} HTTP`);
        // The identity token, the Vault token that it was traded for, and what that one read.
        expect(log).not.toMatch(new RegExp(`eyJ|hvs\\.|${credentials[kind]}`));
        expect(await reader.client.log(id)).not.toContain('DEBUG');
        await expect(reader.client.debugLog(id)).rejects.toMatchObject({ code: 'forbidden' });
      }
      expect(await collect(client.access.audit({ stack: stack.name, action: 'debug-log.read' }))).toHaveLength(2);

      const json = await client.planJson(run.id, { component: 'component.app' });
      expect(json).not.toMatch(/login|module\.component|_stackd_|local\.|var\.ephemeral/);
      expect(JSON.parse(json).configuration.provider_config.vault.expressions).toMatchObject({
        address: { constant_value: vault.url },
      });
    },
  );

  it('leaves neither credential anywhere', async () => {
    expect(await leaks()).toEqual([]);
  });
});
