import { randomBytes } from 'node:crypto';
import { expect, onTestFinished } from 'vitest';
import type { StackdClient, UpdateGit, UpdateStack } from '#contracts';
import { collect } from '../../support/cli.js';
import { createStack, type Files } from '../../support/stacks.js';
import { OWN_USER, startStandIn, type Dialect, type Happening, type Pull } from './stand-in.js';

export const newSecret = () => `whsec_${randomBytes(32).toString('base64')}`;

export const moduleWith = (input: string) => ({
  'modules/app/main.tf': `resource "terraform_data" "a" {\n  input = "${input}"\n}\n`,
});

/** Its module lies outside its folder. */
export const STACK = {
  'shop/main.tfcomponent.hcl': `
    required_providers {
      terraform = { source = "terraform.io/builtin/terraform" }
    }
    provider "terraform" "this" {}
    component "app" {
      source    = "../modules/app"
      providers = { terraform = provider.terraform.this }
    }`,
  'shop/main.tfdeploy.hcl': 'deployment "test" {\n  inputs = {}\n}\n',
  ...moduleWith('first'),
};

export const APPROVING_RULE = {
  'shop/rule.tfdeploy.hcl': `orchestrate "auto_approve" "always" {
    check {
      condition = context.success
      reason    = "It failed."
    }
  }`,
};

interface Server {
  url: string;
  client: StackdClient;
}

/** No worker serves this pool, so its runs stay queued and cost no engine's time. */
export const IDLE = { stack: { pool: 'idle' } };

/** `reachable` gives the servers that answer at the moment. */
export function followingOn(reachable: () => Server[]) {
  /** A new stack that follows a new repository, once its first commit has been seen. */
  async function follow(dialect: Dialect, options: { git?: UpdateGit; stack?: UpdateStack; files?: Files } = {}) {
    const { client } = reachable()[0]!;
    const [host, stack] = await Promise.all([startStandIn(dialect), createStack(client, options.stack)]);
    const first = await host.repository.commit({ ...STACK, ...options.files });
    const secret = newSecret();
    const request = {
      repository: host.url,
      host: dialect.name,
      ...(dialect.app?.credentials ?? { token: host.token }),
      secret,
      directory: 'shop',
      ...options.git,
    };
    const { webhookUrl } = await client.integrations.connectGit(stack.name, request);
    onTestFinished(() => retire(reachable()[0]!, stack.name));
    const commits = () => collect(client.integrations.gitCommits(stack.name));

    const followed = {
      host,
      stack,
      client,
      secret,
      commits,
      /** Sends one delivery to every server at once, and gives their statuses. */
      deliver: (happening: Happening, { headers, body } = dialect.delivery(happening, secret)) => {
        const init = { method: 'POST', body, headers: { 'content-type': 'application/json', ...headers } };
        return Promise.all(
          reachable().map(async ({ url }) => (await fetch(url + new URL(webhookUrl).pathname, init)).status),
        );
      },
      seen: async (sha: string, times = 1) => {
        const ofSha = async () => (await commits()).filter((each) => each.sha === sha);
        await expect.poll(ofSha, { interval: 100 }).toHaveLength(times);
        const [commit] = await ofSha();
        return { ...commit!, run: { id: commit!.runIds[0]! } };
      },
      push: async (files: Files) => {
        const sha = await host.repository.commit(files);
        await followed.deliver({ push: 'main', sha });
        return followed.seen(sha);
      },
      /** Opens the pull request, or adds to it. */
      propose: async (pullRequest: number, files: Files, how: Omit<Pull, 'branch'> = {}) => {
        const branch = `change/${pullRequest}`;
        const sha = await host.repository.commit(files, branch);
        host.pulls.set(pullRequest, { branch, ...how });
        await followed.deliver({ pullRequest });
        return followed.seen(sha);
      },
      statusOf: ({ sha }: { sha: string }) => host.statuses.findLast((each) => each.sha === sha),
      commentsOn: (pullRequest: number) =>
        host.comments.filter(({ on, author }) => on === pullRequest && author === OWN_USER).map(({ body }) => body),
    };
    return { ...followed, first: await followed.seen(first) };
  }
  return follow;
}

/** The servers would otherwise go on polling its branch and its queued runs during later tests. */
async function retire({ client }: Server, stack: string) {
  await client.integrations.disconnectGit(stack);
  for (const { id } of await collect(client.allRuns({ stack, status: 'queued' })))
    await client.cancel(id, {}).catch((error) => expect(error.code).toBe('run_finished'));
}
