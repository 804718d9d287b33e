import type { ServerResponse } from 'node:http';
import { isFinal, ProblemError, type Run, type RunEvent, type RunStatus, type Stack } from '#contracts';
import { scriptedApi, sse } from '../../../../test/support/scripted-api.js';
import { added, object, planOf, resource } from './plans.js';

export const createdAt = '2026-01-01T00:00:00Z';
export const SHOP: Stack = {
  id: 's',
  name: 'shop',
  project: 'p',
  engine: null,
  pool: 'default',
  applyPool: null,
  componentInSubject: false,
  separateApprover: false,
  changedOnly: false,
  driftInterval: null,
  readers: [],
  origin: null,
  createdAt,
};

type Api = Awaited<ReturnType<typeof scriptedApi>>;

/** A run of the stack "shop" that moves only when the test moves it, or when it gets a verdict. */
class ScriptedRun {
  readonly run: Run;
  readonly #events: RunEvent[] = [];
  readonly #listeners = new Set<ServerResponse>();
  onApproval = () => this.become('applying').become('applied');

  constructor(api: Api, deployment: string) {
    const id = `run-${deployment}`;
    const start = { status: 'queued', reason: null, rounds: 0, engine: null, createdAt, finishedAt: null } as const;
    const request = { configurationId: 'c', operation: 'apply', destroy: false, autoApprove: false } as const;
    const results = { changed: false, components: [], changes: [], providers: [], diagnostics: [] };
    const usual = {
      mode: 'normal' as const,
      author: null,
      drifted: false,
      replace: [],
      changedOnly: false,
      include: [],
      exclude: [],
      rollbackFrom: null,
      retryOf: null,
      approvals: [],
      atRisk: [],
    };
    this.run = { id, stack: 'shop', deployment, ...request, ...start, ...results, ...usual };
    const creation = resource(['create'], object('create', { name: added(deployment) }));
    Object.assign(api.routes, {
      [`GET /v1/runs/${id}`]: () => this.run,
      [`GET /v1/runs/${id}/plan`]: ({ query }) => planOf([creation], { round: Number(query['round']) }),
      [`GET /v1/runs/${id}/events`]: ({ headers }, response) => this.#listen(response, headers['last-event-id']),
      [`POST /v1/runs/${id}/approve`]: () => this.#verdict(this.onApproval),
      [`POST /v1/runs/${id}/discard`]: () => this.#verdict(() => this.become('discarded')),
      [`POST /v1/runs/${id}/cancel`]: () => this.run,
      [`GET /v1/stacks/shop/deployments/${deployment}/outputs`]: () => ({
        host: { sensitive: false, type: 'string', value: `${deployment}.example` },
        password: { sensitive: true, type: 'string', value: 'hunter2' },
      }),
    } satisfies Api['routes']);
  }

  become(status: RunStatus, reason: string | null = null) {
    Object.assign(this.run, { status, reason });
    return this.emit({ type: 'run', status, reason, round: this.run.rounds });
  }

  planRound(then: RunStatus) {
    this.run.rounds++;
    this.run.changed = true;
    this.run.changes.push({ component: 'component.net', address: 'aws_vpc.main', actions: ['create'] });
    return this.become('planning').emit({ type: 'plan', round: this.run.rounds }).become(then);
  }

  emit(event: RunEvent) {
    const id = this.#events.push(event);
    for (const listener of this.#listeners) listener.write(sse(id, event));
    if (event.type === 'run' && isFinal(event.status)) this.#listeners.forEach((listener) => listener.end());
    return this;
  }

  #listen(response: ServerResponse, lastId: unknown) {
    response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
    const messages = this.#events.map((event, index) => sse(index + 1, event));
    response.write(messages.slice(Number(lastId ?? 0)).join(''));
    if (isFinal(this.run.status)) response.end();
    else this.#listeners.add(response.on('close', () => this.#listeners.delete(response)));
  }

  #verdict(act: () => unknown) {
    if (this.run.status !== 'awaiting_approval') throw new ProblemError('not_awaiting_approval', 'Too late.');
    act();
    return this.run;
  }
}

export async function scriptedRuns<const Names extends string[]>(...deployments: Names) {
  const api = await scriptedApi();
  const runs = deployments.map((deployment) => new ScriptedRun(api, deployment));
  Object.assign(api.routes, {
    'POST /v1/stacks': () => SHOP,
    'POST /v1/stacks/shop/configurations': () => ({
      id: 'c',
      stack: 'shop',
      directory: '.',
      deployments,
      appliedTo: [],
      sources: [],
      author: 'token:admin',
      speculative: false,
      authorDeployments: null,
      diagnostics: [],
      createdAt,
    }),
    'POST /v1/stacks/shop/runs': () => ({ runs: runs.map(({ run }) => run) }),
  });
  return { api, url: api.url, runs: runs as { [Index in keyof Names]: ScriptedRun } };
}
