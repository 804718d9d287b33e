import { onTestFinished } from 'vitest';
import { startRelay } from '../../support/relay.js';

/** A stack whose `component.user` has this module, with an identity token in `var.token`. */
export function tokenStack(module: string, moreComponents = '') {
  return {
    'main.tfdeploy.hcl': `
      identity_token "cloud" { audience = ["cloud"] }
      identity_token "unused" { audience = ["elsewhere"] }
      deployment "test" {
        inputs = { token = identity_token.cloud.jwt, unused = identity_token.unused.jwt }
      }`,
    'main.tfcomponent.hcl': `
      ${ephemeral('token')}
      ${ephemeral('unused')}
      locals { token = var.token }
      component "user" {
        source = "./user"
        inputs = { token = local.token }
      }
      ${moreComponents}`,
    'user/main.tf': `${ephemeral('token')}\n${module}`,
  };
}

function ephemeral(name: string) {
  return `variable "${name}" {\n  type = string\n  ephemeral = true\n}`;
}

/** A URL for a provisioner to post to. Its request is answered when `receive` has finished. */
export async function startReceiver(receive: (body: string) => Promise<void> | void) {
  const relay = await startRelay('', async (_request, body) => {
    await receive(body);
    return { status: 200, body: '' };
  });
  onTestFinished(() => relay.stop());
  return relay.url;
}
