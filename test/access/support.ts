import { randomBytes } from 'node:crypto';
import type { CreateApiToken } from '#contracts';
import { echo, stackOf, variable } from '../language/snippets.js';
import { accessTo } from '../support/cli.js';
import type { Dev } from '../support/daemon.js';

export const uniqueName = (prefix: string) => `${prefix}-${randomBytes(4).toString('hex')}`;

/** Someone with a new API token for one stack, or for some of its deployments. */
export async function person(
  dev: Pick<Dev, 'url' | 'client'>,
  role: CreateApiToken['role'],
  stack: { name: string; deployments?: string[] },
  readSecrets = false,
) {
  const { name, token } = await dev.client.access.createToken({
    name: uniqueName(role),
    role,
    stacks: [stack.name],
    deployments: stack.deployments,
    readSecrets,
  });
  return { ...accessTo(dev.url, token), actor: `token:${name}` };
}

/** A stack whose component is given an identity token, and a secret from the variable set if one is named. */
export function stackWithIdentity(set?: string) {
  const ephemeral = ['jwt', 'secret'].map((name) => variable(name, 'ephemeral = true')).join('');
  return stackOf(
    `${ephemeral}component "app" {\n  source = "./app"\n  inputs = { jwt = var.jwt, secret = var.secret }\n}\n`,
    {
      'app/main.tf': `${ephemeral}resource "terraform_data" "this" {}\n`,
      'main.tfdeploy.hcl': `
      identity_token "cloud" { audience = ["cloud"] }
      ${set ? storeBlock(set) : ''}
      deployment "test" {
        inputs = { jwt = identity_token.cloud.jwt, secret = ${set ? 'store.varset.keys.secret' : '"none"'} }
      }
    `,
    },
  );
}

export function storeBlock(set: string) {
  return `store "varset" "keys" {\n  name = "${set}"\n  category = "terraform"\n}\n`;
}

/** A stack whose own rule approves every plan. */
export const SELF_APPROVING = stackOf(echo('app'), {
  'main.tfdeploy.hcl': `
    deployment_auto_approve "always" {
      check {
        condition = context.plan.changes.total >= 0
        reason    = "Never shown."
      }
    }
    deployment_group "all" { auto_approve_checks = [deployment_auto_approve.always] }
    deployment "test" { deployment_group = deployment_group.all }
  `,
});
