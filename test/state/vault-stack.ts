import { requiring, stackOf, variable } from '../language/snippets.js';
import { startRelay } from '../support/relay.js';
import { startVault } from '../support/vault.js';

export type VaultStack = Awaited<ReturnType<typeof startVaultStack>>;

const CAPABILITIES = { plan: '["read"]', apply: '["create", "read", "update", "delete"]' };

/** A Vault that trusts the issuer, with a role for each operation, and a stack that keeps a mount and a secret in it. */
export async function startVaultStack(issuer: string) {
  const vault = await startVault();
  const logins: string[] = [];
  const relay = await startRelay(vault.url, async ({ url }, body) => {
    if (url?.endsWith('/login')) logins.push(JSON.parse(body).role);
  });
  await vault.call('POST sys/auth/jwt', { type: 'jwt' });
  await vault.call('POST auth/jwt/config', { oidc_discovery_url: issuer });
  for (const [role, capabilities] of Object.entries(CAPABILITIES)) {
    await vault.call(`PUT sys/policies/acl/${role}`, { policy: `path "*" { capabilities = ${capabilities} }` });
    await vault.call(`POST auth/jwt/role/${role}`, {
      role_type: 'jwt',
      user_claim: 'sub',
      bound_audiences: ['vault'],
      bound_claims: { terraform_operation: role },
      token_policies: [role],
    });
  }

  const components = `${requiring('vault')}${variable('jwt', 'ephemeral = true')}
    provider "vault" "this" {
      config {
        address          = "${relay.url}"
        skip_child_token = true
        auth_login_jwt {
          role = terraform.applying ? "apply" : "plan"
          jwt  = var.jwt
        }
      }
    }
    component "secrets" {
      source    = "./secrets"
      providers = { vault = provider.vault.this }
    }`;
  const files = stackOf(components, {
    'main.tfdeploy.hcl': `
      identity_token "vault" { audience = ["vault"] }
      deployment "test" { inputs = { jwt = identity_token.vault.jwt } }`,
    'secrets/main.tf': `
      resource "vault_mount" "this" {
        path = "shop"
        type = "kv"
      }
      resource "vault_generic_secret" "db" {
        count     = 1
        path      = "\${vault_mount.this.path}/db"
        data_json = jsonencode({ password = "as-applied" })
      }
      output "path" { value = vault_generic_secret.db[0].path }`,
  });
  return {
    vault,
    files,
    /** The role of each login so far. */
    logins,
    async stop() {
      relay.stop();
      await vault.stop();
    },
  };
}
