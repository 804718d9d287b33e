import { createHmac, randomUUID } from 'node:crypto';
import { NOT_FOUND, OWN_USER, type Dialect } from './stand-in.js';

export const REPO = '/api/v3/repos/acme/infra';
const invalid = { status: 422, json: { message: 'Validation Failed' } };

/** GitHub Enterprise Server's REST API and webhooks. */
export const github = githubAs('robot');

/** `login` is that of the account which stackd acts as. */
export function githubAs(login: string): Dialect {
  return {
    name: 'github',
    path: 'acme/infra',

    routes: ({ repository, pulls, statuses, comments, addComment }) => ({
      'GET /api/v3/user': () => ({ json: { id: OWN_USER, login } }),
      [`GET ${REPO}`]: () => ({ json: { id: 1, default_branch: 'main' } }),
      [`GET ${REPO}/git/ref/heads(?:/|%2F)(.+)`]: (_, branch) => {
        const sha = repository.headOf(branch);
        return sha ? { json: { ref: `refs/heads/${branch}`, object: { type: 'commit', sha } } } : NOT_FOUND;
      },
      [`GET ${REPO}/pulls/(\\d+)`]: (_, number) => {
        const { branch, target = 'main', fork, closed } = pulls.get(+number)!;
        const head = { ref: branch, sha: repository.headOf(branch), repo: { id: fork ? 2 : 1 } };
        const base = { ref: target, sha: repository.headOf('main'), repo: { id: 1 } };
        const changed_files = repository.changedFiles(branch).length;
        return { json: { number: +number, state: closed ? 'closed' : 'open', head, base, changed_files } };
      },
      [`GET ${REPO}/pulls/(\\d+)/files`]: (_, number) => {
        const { branch, diffLimit } = pulls.get(+number)!;
        return {
          list: repository
            .changedFiles(branch)
            .slice(0, diffLimit)
            .map((filename) => ({ filename })),
        };
      },
      [`POST ${REPO}/statuses/(\\w+)`]: ({ state, context, description, target_url }, sha) => {
        if (!['error', 'failure', 'pending', 'success'].includes(state) || description.length > 140) return invalid;
        return {
          status: 201,
          json: { id: statuses.push({ sha, name: context, state, description, url: target_url }) },
        };
      },
      [`GET ${REPO}/issues/(\\d+)/comments`]: (_, number) => ({
        list: comments
          .filter(({ on }) => on === +number)
          .map(({ id, author, body }) => ({
            id,
            body,
            user: { id: author, login: author === OWN_USER ? login : 'other' },
          })),
      }),
      [`POST ${REPO}/issues/(\\d+)/comments`]: ({ body }, number) =>
        body.length > 65_536 ? invalid : { status: 201, json: { id: addComment(+number, OWN_USER, body) } },
      [`PATCH ${REPO}/issues/comments/(\\d+)`]: ({ body }, id) => {
        const comment = comments.find((each) => each.id === +id);
        if (!comment) return NOT_FOUND;
        return body.length > 65_536 ? invalid : { json: Object.assign(comment, { body }) };
      },
    }),

    rateLimited: (resetAt) => ({
      status: 403,
      headers: { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(resetAt) },
      json: { message: 'API rate limit exceeded' },
    }),

    delivery(happening, secret) {
      const [event, fields] =
        'push' in happening
          ? ['push', { ref: `refs/heads/${happening.push}`, after: happening.sha }]
          : ['pull_request', { action: 'synchronize', number: happening.pullRequest }];
      const body = JSON.stringify({ ...fields, sender: { login: 'pusher' }, note: 'žluťoučký 猫' }, null, 2);
      const signature = `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;
      return {
        body,
        headers: { 'x-github-event': event, 'x-github-delivery': randomUUID(), 'x-hub-signature-256': signature },
      };
    },
  };
}
