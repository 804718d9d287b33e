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

  routes: ({ repository, pulls, statuses, comments, addComment }) => ({
    'GET /api/v4/user': () => ({ json: { id: OWN_USER, username: 'robot' } }),
    [`GET ${PROJECT}`]: () => ({ json: { id: 1, default_branch: 'main' } }),
    [`GET ${PROJECT}/repository/branches/([^/]+)`]: (_, name) => {
      const id = repository.headOf(name);
      return id ? { json: { name, commit: { id } } } : NOT_FOUND;
    },
    [`GET ${MERGE}`]: (_, iid) => {
      const { branch, target = 'main', fork, closed } = pulls.get(+iid)!;
      const sides = {
        source_branch: branch,
        target_branch: target,
        source_project_id: fork ? 2 : 1,
        target_project_id: 1,
      };
      return { json: { iid: +iid, state: closed ? 'closed' : 'opened', sha: repository.headOf(branch), ...sides } };
    },
    [`GET ${MERGE}/diffs`]: (_, iid) => ({
      list: repository.changedFiles(pulls.get(+iid)!.branch).map((name) => ({ old_path: name, new_path: name })),
    }),
    [`POST ${PROJECT}/statuses/(\\w+)`]: ({ state, name, description, target_url }, sha) => {
      if (!['pending', 'running', 'success', 'failed', 'canceled'].includes(state)) return refused('state is invalid');
      const last = statuses.findLast((each) => each.sha === sha && each.name === name);
      if (last?.state === 'running' && ['pending', 'running'].includes(state))
        return refused('Cannot transition status via :run from :running');
      return { status: 201, json: { id: statuses.push({ sha, name, state, description, url: target_url }) } };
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
