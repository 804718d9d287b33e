import { z } from 'zod';
import { hashToken, matchesHash, standardSignature } from '../../../platform/index.js';
import type { Host } from './host.js';

const PushEvent = z.object({ user_username: z.string().max(255), ref: z.string() });
const MergeEvent = z.object({
  user: z.object({ username: z.string().max(255) }),
  object_attributes: z.object({ iid: z.int32().min(1) }),
});

export const gitlab: Host = {
  service: 'gitlab.com',
  apiUrlFor: ({ origin }) => `${origin}/api/v4`,
  repository: async (...args) => (await import('./gitlab-repository.js')).gitlabRepository(...args),

  /** The secret may be set as the webhook's secret token, which is sent as it is, or as its signing token. */
  isSigned(headers, body, secret) {
    const header = (name: string): string => String(headers[name] ?? '');
    if (matchesHash(header('x-gitlab-token'), hashToken(secret))) return true;
    if (!/^whsec_[A-Za-z0-9+/]{22}/.test(secret)) return false;
    const expected = hashToken(standardSignature(secret, header('webhook-id'), header('webhook-timestamp'), body));
    return header('webhook-signature')
      .split(' ')
      .some((signature) => matchesHash(signature, expected));
  },

  hintIn(headers, payload) {
    if (headers['x-gitlab-event'] === 'Push Hook') {
      const { user_username: sender, ref } = PushEvent.parse(payload);
      return { sender, ref };
    }
    if (headers['x-gitlab-event'] !== 'Merge Request Hook') return undefined;
    const { user, object_attributes } = MergeEvent.parse(payload);
    return { sender: user.username, pullRequest: object_attributes.iid };
  },
};
