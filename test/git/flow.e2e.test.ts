import { describe, expect, it } from 'vitest';
import { collect } from '../support/cli.js';
import type { ClusterServer } from '../support/cluster.js';
import { describeFollowing } from './following.js';
import { IDLE, moduleWith, useTwoServers } from './support/followed-stack.js';
import { github } from './support/github.js';
import { describeTutorial } from './tutorial.js';
import { describeWebhooks } from './webhooks.js';

// One installation serves all of these, since starting it costs more than most of them.
const installation = useTwoServers();
const { follow } = installation;

describeFollowing(installation);
describeWebhooks(installation);
describeTutorial(installation);

describe('when a server crashes', () => {
  it('another finds the comment that it was adding, and does not add it again', async () => {
    const [crashing, other] = installation.servers as [ClusterServer, ClusterServer];
    const { stack, host, first, propose, commentsOn, statusOf } = await follow(github, IDLE);
    await expect.poll(() => statusOf(first)).toBeDefined();
    host.intercept = (route, reply) => (/^POST .*comments$/.test(route) ? null : reply);
    const proposed = await installation.whileFrozen(other, async () => {
      const commit = await propose(1, moduleWith('proposed'));
      await expect.poll(() => commentsOn(1)).toHaveLength(1);
      await crashing.kill();
      expect(statusOf(commit)).toBeUndefined();
      return commit;
    });

    await expect.poll(() => statusOf(proposed)?.state).toBe('pending');
    expect(commentsOn(1)).toHaveLength(1);
    expect(await collect(other.client.integrations.gitCommits(stack.name))).toHaveLength(2);
  });
});
