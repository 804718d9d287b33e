import { randomUUID } from 'node:crypto';
import { Webhook } from 'standardwebhooks';
import { NOT_FOUND, OWN_USER, type Dialect } from './stand-in.js';

const PROJECT = '/api/v4/projects/acme%2Fplatform%2Finfra';
const MERGE = `${PROJECT}/merge_requests/(\\d+)`;
const refused = (message: string) => ({ status: 400, json: { message } });

/** GitLab's REST API and webhooks, for a project in a subgroup. */
export const gitlab: Dialect = {
  name: 'gitlab',
  path: 'acme/platform/infra',

  routes: ({ repository, pulls, pipelines, statuses, comments, addComment }) => ({
    'GET /api/v4/user': () => ({ json: { id: OWN_USER, username: 'robot' } }),
    [`GET ${PROJECT}`]: () => ({ json: { id: 1, default_branch: 'main' } }),
    [`GET ${PROJECT}/repository/branches/([^/]+)`]: (_, name) => {
      const id = repository.headOf(name);
      return id ? { json: { name, commit: { id } } } : NOT_FOUND;
    },
    [`GET ${PROJECT}/repository/commits/(\\w+)`]: (_, id) => ({ json: { id, parent_ids: repository.parentsOf(id) } }),
    [`GET ${MERGE}`]: (_, iid) => {
      const { branch, target = 'main', fork, closed, diffLimit = Infinity, awaits } = pulls.get(+iid)!;
      const count = repository.changedFiles(branch).length;
      const diff = { sha: repository.headOf(branch), changes_count: count > diffLimit ? `${diffLimit}+` : `${count}` };
      const head = pipelines.findLast(({ ref }) => ref === branch || ref.startsWith(`refs/merge-requests/${iid}/`));
      const json = {
        iid: +iid,
        state: closed ? 'closed' : 'opened',
        source_branch: branch,
        target_branch: target,
        source_project_id: fork ? 2 : 1,
        target_project_id: 1,
        ...(awaits === 'diff' ? { sha: null, changes_count: null } : diff),
        prepared_at: awaits ? null : '2026-01-01T00:00:00.000Z',
        head_pipeline: head ? { ...head, project_id: 1 } : null,
      };
      return { json };
    },
    [`GET ${MERGE}/diffs`]: (_, iid) => {
      const { branch, diffLimit } = pulls.get(+iid)!;
      const names = repository.changedFiles(branch).slice(0, diffLimit);
      return { list: names.map((name) => ({ old_path: name, new_path: name })), maxPageSize: 30 };
    },
    // A status joins the newest pipeline that matches all that is given, or else makes one.
    [`POST ${PROJECT}/statuses/(\\w+)`]: ({ state, name, description, target_url: url, ref, pipeline_id: id }, sha) => {
      if (!['pending', 'running', 'success', 'failed', 'canceled'].includes(state)) return refused('state is invalid');
      const match = pipelines.findLast(
        (each) => each.sha === sha && each.ref === (ref ?? each.ref) && each.id === (id ?? each.id),
      );
      if (id && !match)
        return { status: 404, json: { message: '404 Pipeline for pipeline_id, sha and ref Not Found' } };
      const pipeline = match?.id ?? pipelines.push({ id: pipelines.length + 1, sha, ref, source: 'external' });
      const last = statuses.findLast((each) => each.pipeline === pipeline && each.name === name);
      if (last?.state === 'running' && ['pending', 'running'].includes(state))
        return refused('Cannot transition status via :run from :running');
      const json = { id: statuses.push({ sha, name, state, description, url, pipeline }), pipeline_id: pipeline };
      return { status: 201, json };
    },
    [`GET ${MERGE}/notes`]: (_, iid) => ({
      list: comments
        .filter(({ on }) => on === +iid)
        .map(({ id, author, body }) => ({ id, body, author: { id: author } })),
    }),
    [`POST ${MERGE}/notes`]: ({ body }, iid) => ({ status: 201, json: { id: addComment(+iid, OWN_USER, body) } }),
    [`PUT ${MERGE}/notes/(\\d+)`]: ({ body }, iid, id) => {
      const note = comments.find((each) => each.id === +id && each.on === +iid);
      return note ? { json: Object.assign(note, { body }) } : NOT_FOUND;
    },
  }),

  rateLimited: (resetAt) => ({
    status: 429,
    headers: { 'retry-after': String(Math.ceil(resetAt - Date.now() / 1000)) },
  }),

  /** Pushes carry a secret token and merge requests a signature, so that both ways are tried. */
  delivery(happening, secret) {
    if ('push' in happening) {
      const push = {
        object_kind: 'push',
        ref: `refs/heads/${happening.push}`,
        after: happening.sha,
        user_username: 'pusher',
      };
      return { body: JSON.stringify(push), headers: { 'x-gitlab-event': 'Push Hook', 'x-gitlab-token': secret } };
    }
    const attributes = { iid: happening.pullRequest, action: 'update' };
    const body = JSON.stringify({
      object_kind: 'merge_request',
      user: { username: 'pusher' },
      object_attributes: attributes,
    });
    const [id, now] = [randomUUID(), new Date()];
    const headers: Record<string, string> = {
      'x-gitlab-event': 'Merge Request Hook',
      'webhook-id': id,
      'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
      'webhook-signature': new Webhook(secret).sign(id, now, body),
    };
    return { body, headers };
  },
};
