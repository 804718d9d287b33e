import { z } from 'zod';
import { AppInstallation } from './github-app.js';
import { checked, type HostAccess, MAX_PAGES } from './host-api.js';
import { type Credentials, type Repository, Sha } from './host.js';
import { octokitFor } from './octokit.js';

const PAGE_SIZE = 100;

const Identified = z.object({ id: z.number() });
const User = z.object({ login: z.string() });
/** `repo` is null once a fork is deleted, as is a comment's `user`. */
const Side = z.object({ ref: z.string(), sha: Sha, repo: Identified.nullable() });
const Pull = z.object({ state: z.string(), head: Side, base: Side, changed_files: z.number() });
const File = z.object({ filename: z.string(), previous_filename: z.string().optional() });
const IssueComment = Identified.extend({ body: z.string().default(''), user: User.nullable() });

export function githubRepository(access: HostAccess, path: string, credentials: Credentials): Repository {
  const [owner = '', repo = ''] = path.split('/');
  const at = { owner, repo };
  const account =
    'app' in credentials ? new AppInstallation(access, credentials.app, at) : userWith(access, credentials.token);
  const { request, paginate } = octokitFor(access, account);
  return {
    gitToken: () => account.gitToken(),

    async defaultBranch() {
      const { data } = await request('GET /repos/{owner}/{repo}', at);
      return checked(z.object({ default_branch: z.string() }), data).default_branch;
    },

    async headOf(branch) {
      const { data } = await request('GET /repos/{owner}/{repo}/git/ref/{ref}', { ...at, ref: `heads/${branch}` });
      return checked(z.object({ object: z.object({ sha: Sha }) }), data).object.sha;
    },

    async pullRequest(number) {
      const { data } = await request('GET /repos/{owner}/{repo}/pulls/{pull_number}', { ...at, pull_number: number });
      const { state, head, base, changed_files: changedFileCount } = checked(Pull, data);
      if (state !== 'open') return undefined;
      const isFromFork = head.repo === null || head.repo.id !== base.repo?.id;
      return { sha: head.sha, ref: `refs/pull/${number}/head`, targetBranch: base.ref, isFromFork, changedFileCount };
    },

    async *changedFiles(number) {
      const query = { ...at, pull_number: number, per_page: PAGE_SIZE };
      const pages = paginate.iterator('GET /repos/{owner}/{repo}/pulls/{pull_number}/files', query);
      for await (const file of itemsOf(File, pages)) yield [file.previous_filename ?? file.filename, file.filename];
    },

    async setStatus({ sha }, { state, name, description, url }) {
      await request('POST /repos/{owner}/{repo}/statuses/{sha}', {
        ...at,
        sha,
        state: state === 'cancelled' ? 'error' : state,
        context: name,
        description,
        target_url: url,
      });
      return [];
    },

    async *ownComments(number) {
      const login = await account.login();
      const query = { ...at, issue_number: number, per_page: PAGE_SIZE };
      const pages = paginate.iterator('GET /repos/{owner}/{repo}/issues/{issue_number}/comments', query);
      for await (const { id, user, body } of itemsOf(IssueComment, pages))
        if (user?.login === login) yield { id: String(id), body };
    },

    async addComment(number, body) {
      const comment = { ...at, issue_number: number, body };
      const { data } = await request('POST /repos/{owner}/{repo}/issues/{issue_number}/comments', comment);
      return String(checked(Identified, data).id);
    },

    async editComment(_number, id, body) {
      await request('PATCH /repos/{owner}/{repo}/issues/comments/{comment_id}', {
        ...at,
        comment_id: Number(id),
        body,
      });
    },
  };
}

function userWith(access: HostAccess, personalToken: string): Pick<AppInstallation, 'token' | 'gitToken' | 'login'> {
  const token = (): Promise<string> => Promise.resolve(personalToken);
  return {
    token,
    gitToken: token,
    login: async () => checked(User, (await octokitFor(access, { token }).request('GET /user')).data).login,
  };
}

async function* itemsOf<Item>(item: z.ZodType<Item>, pages: AsyncIterable<{ data: unknown }>): AsyncIterable<Item> {
  let count = 0;
  for await (const { data } of pages) {
    if (++count > MAX_PAGES) throw new Error(`GitHub has more than ${MAX_PAGES} pages of one list.`);
    yield* checked(z.array(item), data);
  }
}
