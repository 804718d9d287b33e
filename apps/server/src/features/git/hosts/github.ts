import { createHmac } from 'node:crypto';
import { z } from 'zod';
import { hashToken, matchesHash } from '../../../platform/index.js';
import type { Host } from './host.js';

const Sent = z.object({ sender: z.object({ login: z.string().max(255) }) });
const PushEvent = Sent.extend({ ref: z.string() });
const PullEvent = Sent.extend({ number: z.int32().min(1), action: z.string() });
/** `edited` covers a change of the target branch. */
const PULL_ACTIONS = ['opened', 'reopened', 'synchronize', 'edited', 'closed'];

export const github: Host = {
  service: 'github.com',
  apiUrlFor: ({ origin, hostname }) =>
    /^github\.com$|\.ghe\.com$/.test(hostname) ? `https://api.${hostname}` : `${origin}/api/v3`,
  repository: async (...args) => (await import('./github-repository.js')).githubRepository(...args),

  isSigned(headers, body, secret) {
    const expected = `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;
    return matchesHash(String(headers['x-hub-signature-256']), hashToken(expected));
  },

  hintIn(headers, payload) {
    if (headers['x-github-event'] === 'push') {
      const { sender, ref } = PushEvent.parse(payload);
      return { sender: sender.login, ref };
    }
    if (headers['x-github-event'] !== 'pull_request') return undefined;
    const { sender, number, action } = PullEvent.parse(payload);
    return PULL_ACTIONS.includes(action) ? { sender: sender.login, pullRequest: number } : undefined;
  },
};
