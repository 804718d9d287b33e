import { createHmac } from 'node:crypto';
import { z } from 'zod';
import { hashToken, matchesHash } from '../../../platform/index.js';
import type { HostApi } from './host-api.js';
import { type Host, type Repository, Sha } from './host.js';

const Identified = z.object({ id: z.number() });
/** `repo` is null once a fork is deleted, as is a comment's `user`. */
const Side = z.object({ ref: z.string(), sha: Sha, repo: Identified.nullable() });
const Pull = z.object({ state: z.string(), head: Side, base: Side });
const File = z.object({ filename: z.string(), previous_filename: z.string().optional() });
const IssueComment = Identified.extend({ body: z.string().default(''), user: Identified.nullable() });

const Sent = z.object({ sender: z.object({ login: z.string().max(255) }) });
const PushEvent = Sent.extend({ ref: z.string() });
const PullEvent = Sent.extend({ number: z.int32().min(1), action: z.string() });
/** `edited` covers a change of the target branch. */
const PULL_ACTIONS = ['opened', 'reopened', 'synchronize', 'edited', 'closed'];

export const github: Host = {
  service: 'github.com',
  maxChangedFiles: 3000,
  apiUrlFor: ({ origin, hostname }) =>
    /^github\.com$|\.ghe\.com$/.test(hostname) ? `https://api.${hostname}` : `${origin}/api/v3`,
  repository,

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

function repository(api: HostApi, path: string): Repository {
  const repo = `/repos/${path}` as const;
  return {
    defaultBranch: async () => (await api.call(z.object({ default_branch: z.string() }), `GET ${repo}`)).default_branch,

    async headOf(branch) {
      const name = branch.split('/').map(encodeURIComponent).join('/');
      return (await api.call(z.object({ object: z.object({ sha: Sha }) }), `GET ${repo}/git/ref/heads/${name}`)).object
        .sha;
    },

    async pullRequest(number) {
      const { state, head, base } = await api.call(Pull, `GET ${repo}/pulls/${number}`);
      const isFromFork = head.repo === null || head.repo.id !== base.repo?.id;
      return {
        isOpen: state === 'open',
        sha: head.sha,
        ref: `refs/pull/${number}/head`,
        targetBranch: base.ref,
        isFromFork,
      };
    },

    async *changedFiles(number) {
      for await (const file of api.pages(File, `${repo}/pulls/${number}/files`))
        yield [file.previous_filename ?? file.filename, file.filename];
    },

    async setStatus({ sha }, { state, name, description, url }) {
      await api.call(z.unknown(), `POST ${repo}/statuses/${sha}`, {
        state: state === 'cancelled' ? 'error' : state,
        context: name,
        description,
        target_url: url,
      });
    },

    ownId: async () => (await api.call(Identified, 'GET /user')).id,

    async *comments(number) {
      for await (const { id, user, body } of api.pages(IssueComment, `${repo}/issues/${number}/comments`))
        if (user) yield { id: String(id), authorId: user.id, body };
    },

    addComment: async (number, body) =>
      String((await api.call(Identified, `POST ${repo}/issues/${number}/comments`, { body })).id),

    async editComment(_number, id, body) {
      await api.call(z.unknown(), `PATCH ${repo}/issues/comments/${id}`, { body });
    },
  };
}
