import { echo, output, requiring, stackOf } from '../../language/snippets.js';
import type { Vault } from '../../support/vault.js';

export const MARKUP = '<img src=x onerror=alert(1)>';
export const PASSWORD = 'correct-horse-battery';

/** The second release destroys a resource, replaces one, updates one and creates one, in that order of risk only. */
export function shop(release: 1 | 2) {
  const policy = `jsonencode({ a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, replicas = ${release} })`;
  return {
    'main.tfdeploy.hcl': `
      identity_token "cloud" { audience = ["cloud.example.com"] }
      deployment "test" { inputs = { token = identity_token.cloud.jwt } }`,
    'main.tfcomponent.hcl': `
      variable "token" {
        type      = string
        ephemeral = true
      }
      component "database" { source = "./database" }
      component "app" {
        for_each = toset([${JSON.stringify(`${MARKUP}%41`)}])
        source   = "./app"
        inputs   = { database = component.database.id, token = var.token }
      }
      output "password" {
        type      = string
        value     = "${PASSWORD}"
        sensitive = true
      }
      ${output('serial', `900719925474099${release + 1}`, 'number')}
      ${output('banner', JSON.stringify(MARKUP))}`,
    'database/main.tf': `
      resource "terraform_data" "a_settings" { input = { policy = ${policy}, owner = "platform" } }
      resource "terraform_data" "server" { triggers_replace = "postgres-1${release + 5}" }
      ${release === 1 ? 'resource "terraform_data" "z_replica" { input = "eu-west-1b" }' : ''}
      output "id" { value = terraform_data.server.id }`,
    'app/main.tf': `
      variable "database" {}
      variable "token" { ephemeral = true }
      resource "terraform_data" "page" {
        for_each = toset(${release === 1 ? '[]' : JSON.stringify([MARKUP])})
        input    = { title = each.key, database = var.database, password = sensitive("${PASSWORD}") }
      }`,
  };
}

export const deferring = stackOf(echo('seed') + echo('late', 'each.key', 'for_each = toset([component.seed.id])'));

export const simple = (value = 'x') => stackOf(echo('only', JSON.stringify(value)));

export const broken = stackOf('component "only" { source = "./broken" }', {
  'broken/main.tf': 'resource "terraform_data" "this" {\n  input = tonumber("<b>many</b>")\n}',
});

/** Its apply writes a long log, then a line a second until it is stopped. */
export const endless = stackOf('component "only" { source = "./endless" }', {
  'endless/main.tf': `
    resource "terraform_data" "this" {
      provisioner "local-exec" {
        command = "echo '${MARKUP}'; seq -f 'row %g' 2000; for n in $(seq 300); do echo beat $n; sleep 1; done"
      }
    }`,
});

export function inVault({ env }: Vault) {
  const provider = `provider "vault" "this" {
    config {
      address          = "${env.VAULT_ADDR}"
      token            = "${env.VAULT_TOKEN}"
      skip_child_token = true
    }
  }`;
  const component = 'component "only" {\n source = "./secrets"\n providers = { vault = provider.vault.this }\n}';
  return stackOf([requiring('vault'), provider, component].join('\n'), {
    'secrets/main.tf': `
      resource "vault_policy" "app" {
        name   = "app"
        policy = "# as applied"
      }
      resource "vault_kv_secret_v2" "key" {
        mount                = "secret"
        name                 = "key"
        data_json_wo         = jsonencode({ key = "${PASSWORD}" })
        data_json_wo_version = 1
      }`,
  });
}
