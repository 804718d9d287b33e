import { z } from 'zod';
import { hashToken, matchesHash, standardSignature } from '../../../platform/index.js';
import { type HostApi, HostError } from './host-api.js';
import { type Host, type Repository, Sha } from './host.js';

const Identified = z.object({ id: z.number() });
const MergeRequest = z.object({
  state: z.string(),
  sha: Sha,
  source_branch: z.string(),
  target_branch: z.string(),
  source_project_id: z.number().nullable(),
  target_project_id: z.number(),
});
const FileDiff = z.object({ old_path: z.string(), new_path: z.string() });
const Note = Identified.extend({ body: z.string(), author: Identified });

const PushEvent = z.object({ user_username: z.string().max(255), ref: z.string() });
const MergeEvent = z.object({
  user: z.object({ username: z.string().max(255) }),
  object_attributes: z.object({ iid: z.int32().min(1) }),
});

const STATES = { pending: 'running', success: 'success', failure: 'failed', cancelled: 'canceled' };

export const gitlab: Host = {
  service: 'gitlab.com',
  maxChangedFiles: 1000,
  apiUrlFor: ({ origin }) => `${origin}/api/v4`,
  repository,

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

function repository(api: HostApi, path: string): Repository {
  const project = `/projects/${path.replaceAll('/', '%2F')}` as const;
  const request = (number: number): `/${string}` => `${project}/merge_requests/${number}`;
  return {
    defaultBranch: async () =>
      (await api.call(z.object({ default_branch: z.string() }), `GET ${project}`)).default_branch,

    async headOf(branch) {
      const route = `GET ${project}/repository/branches/${encodeURIComponent(branch)}` as const;
      return (await api.call(z.object({ commit: z.object({ id: Sha }) }), route)).commit.id;
    },

    async pullRequest(number) {
      const merge = await api.call(MergeRequest, `GET ${request(number)}`);
      const isFromFork = merge.source_project_id !== merge.target_project_id;
      // A status under the name of a fork's branch would count for this project's branch of that name.
      const ref = isFromFork ? `refs/merge-requests/${number}/head` : merge.source_branch;
      return { isOpen: merge.state === 'opened', sha: merge.sha, ref, targetBranch: merge.target_branch, isFromFork };
    },

    async *changedFiles(number) {
      for await (const file of api.pages(FileDiff, `${request(number)}/diffs`)) yield [file.old_path, file.new_path];
    },

    async setStatus({ sha, ref }, { state, name, description, url }) {
      const status = { state: STATES[state], ref, name, description, target_url: url };
      await api.call(z.unknown(), `POST ${project}/statuses/${sha}`, status).catch((error: unknown) => {
        // GitLab refuses to set a running status to running.
        const isRepeat = error instanceof HostError && error.message.includes('Cannot transition status');
        if (!isRepeat || state !== 'pending') throw error;
      });
    },

    ownId: async () => (await api.call(Identified, 'GET /user')).id,

    async *comments(number) {
      for await (const { id, author, body } of api.pages(Note, `${request(number)}/notes`))
        yield { id: String(id), authorId: author.id, body };
    },

    addComment: async (number, body) =>
      String((await api.call(Identified, `POST ${request(number)}/notes`, { body })).id),

    async editComment(number, id, body) {
      await api.call(z.unknown(), `PUT ${request(number)}/notes/${id}`, { body });
    },
  };
}
