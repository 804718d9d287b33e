import { z } from 'zod';
import { ProblemError } from '#contracts';
import { gitbeakerFor } from './gitbeaker.js';
import { GitlabStatuses } from './gitlab-status.js';
import { checked, type HostAccess, MAX_PAGES } from './host-api.js';
import { type Credentials, type Repository, Sha } from './host.js';

/** Some releases answer 500 to a request for a larger page of diffs. */
const PAGE_SIZES = { diffs: 30, notes: 100 };

const Identified = z.object({ id: z.number() });
const MergeRequest = z.object({
  state: z.string(),
  sha: Sha.nullable(),
  source_branch: z.string(),
  target_branch: z.string(),
  source_project_id: z.number().nullable(),
  target_project_id: z.number(),
  /** Such as "3", or "3+" if the diff has passed a limit on files, lines or bytes. */
  changes_count: z.string().nullish(),
});
const FileDiff = z.object({ old_path: z.string(), new_path: z.string() });
const Note = Identified.extend({ body: z.string(), author: Identified });

export function gitlabRepository(access: HostAccess, project: string, credentials: Credentials): Repository {
  if ('app' in credentials) throw new ProblemError('invalid_request', 'app: is only for GitHub. Give a token.');
  const api = gitbeakerFor(access, credentials.token);
  return {
    gitToken: () => Promise.resolve(credentials.token),

    defaultBranch: async () =>
      checked(z.object({ default_branch: z.string() }), await api.projects.show(project)).default_branch,

    headOf: async (branch) =>
      checked(z.object({ commit: z.object({ id: Sha }) }), await api.branches.show(project, branch)).commit.id,

    async pullRequest(number) {
      const merge = checked(MergeRequest, await api.mergeRequests.show(project, number));
      if (merge.state !== 'opened') return undefined;
      if (merge.sha === null) throw new Error(`Merge request !${number} has no diff yet.`);
      const isFromFork = merge.source_project_id !== merge.target_project_id;
      // A status under the name of a fork's branch would count for this project's branch of that name.
      const ref = isFromFork ? `refs/merge-requests/${number}/head` : merge.source_branch;
      const changedFileCount = /^\d+$/.test(merge.changes_count ?? '') ? Number(merge.changes_count) : undefined;
      return { sha: merge.sha, ref, targetBranch: merge.target_branch, isFromFork, changedFileCount };
    },

    async *changedFiles(number) {
      const files = itemsOf(FileDiff, (page) =>
        api.mergeRequests.allDiffs(project, number, { page, perPage: PAGE_SIZES.diffs, showExpanded: true }),
      );
      for await (const file of files) yield [file.old_path, file.new_path];
    },

    setStatus: (target, status) => new GitlabStatuses(api, project).set(target, status),

    async *ownComments(number) {
      const own = checked(Identified, await api.users.showCurrentUser());
      const notes = itemsOf(Note, (page) =>
        api.notes.all(project, number, { page, perPage: PAGE_SIZES.notes, showExpanded: true }),
      );
      for await (const { id, author, body } of notes) if (author.id === own.id) yield { id: String(id), body };
    },

    addComment: async (number, body) => String(checked(Identified, await api.notes.create(project, number, body)).id),

    async editComment(number, id, body) {
      await api.notes.edit(project, number, Number(id), { body });
    },
  };
}

/** Left to itself, Gitbeaker would hold every page at once. */
async function* itemsOf<Item>(item: z.ZodType<Item>, read: (page: number) => Promise<unknown>): AsyncIterable<Item> {
  const Page = z.object({ data: z.array(item), paginationInfo: z.object({ next: z.number().nullable() }) });
  for (let page = 1; page <= MAX_PAGES; page++) {
    const { data, paginationInfo } = checked(Page, await read(page));
    yield* data;
    if (paginationInfo.next === null) return;
  }
  throw new Error(`GitLab has more than ${MAX_PAGES} pages of one list.`);
}
