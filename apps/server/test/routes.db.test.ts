import { subscribe } from 'node:diagnostics_channel';
import type { FastifyInstance, RouteOptions } from 'fastify';
import { beforeAll, describe, expect, it } from 'vitest';
import { hashToken } from '../src/platform/http/credentials.js';
import { ProbeModule } from './support/probe.js';
import { useServers, WORKER_TOKEN, type TestServer } from './support/server.js';

const ROLES = ['read', 'plan', 'approve', 'admin'];
const PARAMETERS: Record<string, string> = {
  stack: 'shop',
  deployment: 'canary',
  run: 'shop-run',
  job: 'shop-job',
  id: 'shop-job',
};

const servers = useServers();
const tokens: Record<string, string | null> = { nobody: null, 'all-pools worker': WORKER_TOKEN };
const registered: RouteOptions[] = [];
let server: TestServer;
let routes: RouteOptions[];
let documented: { method: string; url: string; permission?: string }[];

// Fastify's own list, so that no way of adding a route escapes the walk.
subscribe('fastify.initialization', (message) => {
  (message as { fastify: FastifyInstance }).fastify.addHook('onRoute', (route) => void registered.push(route));
});

beforeAll(async () => {
  server = await servers.start(await servers.newSettings());
  routes = registered.splice(0);
  const { paths } = (await server.call('GET /openapi.json')).body;
  documented = Object.entries<any>(paths).flatMap(([path, operations]) =>
    Object.entries<any>(operations).map(([method, operation]) => ({
      method: method.toUpperCase(),
      url: path.replace(/\{(\w+)\}/g, ':$1'),
      permission: operation['x-permission'],
    })),
  );
  await seed('shop');
  await seed('other');
  await server.call('POST /v1/variable-sets', { json: { name: 'shop-keys', readers: ['shop'] } });
  await server.call('POST /v1/variable-sets', { json: { name: 'canary-keys', readers: ['shop/canary'] } });
  await server.call('PUT /v1/stacks/shop/deployments/canary/lock', { json: { reason: 'For the audit log.' } });
  await server.call('POST /v1/variable-sets', { json: { name: 'shared', readers: ['shop', 'other'] } });

  for (const role of ROLES) {
    await createToken(`all ${role}`, { role });
    await createToken(`own ${role}`, { role, stacks: ['shop'] });
    await createToken(`deployment ${role}`, { role, stacks: ['shop'], deployments: ['canary'] });
  }
  const everything = { role: 'admin', readSecrets: true };
  await createToken('deployment secrets', { ...everything, role: 'read', stacks: ['shop'], deployments: ['canary'] });
  await createToken('other deployment', { ...everything, deployments: ['prod'] });
  await createToken('own secrets', { role: 'read', stacks: ['shop'], readSecrets: true });
  await createToken('other stack', { role: 'admin', stacks: ['other'], readSecrets: true });
  await createToken('expired', { role: 'admin', readSecrets: true });
  await createToken('revoked', { role: 'admin', readSecrets: true });
  for (const name of ['pool worker', 'expired worker', 'revoked worker']) {
    await createToken(name, { pool: 'default', operations: ['plan'] }, 'worker-tokens');
  }
  const expiry = { where: { name: { startsWith: 'expired' } }, data: { expiresAt: new Date() } };
  await server.db.apiToken.updateMany(expiry);
  await server.db.workerToken.updateMany(expiry);
  await server.call('DELETE /v1/tokens/revoked');
  await server.call('DELETE /v1/worker-tokens/revoked-worker');
});

async function createToken(label: string, json: object, kind = 'tokens') {
  const { body } = await server.call(`POST /v1/${kind}`, { json: { name: label.replace(' ', '-'), ...json } });
  expect(body.token).toMatch(/^stackd_/);
  tokens[label] = body.token;
}

/** A stack with a run that has ended, and a job that is still held. */
async function seed(name: string) {
  const { db } = server;
  const stackId = (await server.call('POST /v1/stacks', { json: { name } })).body.id;
  const none = Buffer.alloc(0);
  await db.deployment.create({ data: { id: name, stackId, name: 'canary' } });
  await db.configuration.create({
    data: { id: name, stackId, archiveId: name, directory: '.', packages: none, author: 'token:admin' },
  });
  const run = { stackId, deploymentId: name, configurationId: name, destroy: false, autoApprove: false };
  await db.run.create({
    data: { id: `${name}-run`, kind: 'plan', origin: 'request', status: 'planned', finishedAt: new Date(), ...run },
  });
  const job = { runId: `${name}-run`, round: 1, key: 'key', kind: 'plan', queue: 'default', priority: 0, spec: none };
  const credential = (tokens[`job of ${name}`] = `credential-of-${name}`);
  await db.job.create({
    data: { id: `${name}-job`, status: 'running', credentialHash: hashToken(credential), ...job },
  });
}

/** A body that is no JSON gets past the guard and no further, so the walk changes nothing. */
function knock({ method, url }: { method: unknown; url: string }, token: string | null) {
  const path = url.replace(/:(\w+)/g, (_, name: string) => PARAMETERS[name] ?? 'x');
  const body = method === 'GET' ? {} : { body: '{', headers: { 'content-type': 'application/json' } };
  return server.call(`${String(method)} ${path}`, { token, ...body });
}

async function admittedTo(route: { method: unknown; url: string }) {
  const answers = await Promise.all(Object.values(tokens).map((token) => knock(route, token)));
  return Object.keys(tokens)
    .filter((_, index) => ![401, 403].includes(answers[index]!.status))
    .sort();
}

const nameOf = ({ method, url }: { method: unknown; url: string }) => `${String(method)} ${url}`;
const undeclared = (all: RouteOptions[]) => all.filter(({ config }) => !config?.access).map(nameOf);
const accessOf = (route: { method: unknown; url: string }): any =>
  routes.find((each) => nameOf(each) === nameOf(route))?.config?.access;

describe('every route', () => {
  it('declares who may call it', () => {
    expect(routes.length).toBeGreaterThan(50);
    expect(undeclared(routes)).toEqual([]);
  });

  it('would be found out if it did not', async () => {
    await servers.start(server.settings, ProbeModule);
    expect(undeclared(registered)).toContain('GET /v1/undeclared');
  });

  it('under /v1 is in the OpenAPI document', () => {
    const served = routes.filter(({ method, url }) => method !== 'HEAD' && url.startsWith('/v1/'));
    expect(documented.map(nameOf)).toEqual(expect.arrayContaining(served.map(nameOf)));
  });

  it('that is open only reads, and of those in the APIs only one says how to sign in', () => {
    const open = routes.filter(({ method, config }) => method !== 'HEAD' && config?.access?.kind === 'open');
    expect(open.filter(({ method, url }) => method !== 'GET' || url.includes('/v1/')).map(nameOf)).toEqual([
      'GET /v1/sign-in',
    ]);
  });
});

describe('the routes of the OpenAPI document', () => {
  function entitledTo(route: (typeof documented)[number]) {
    const { permission, url } = route;
    if (accessOf(route).kind === 'signed-body') return [];
    if (!permission) return Object.keys(tokens);
    const { scope } = accessOf(route);
    const narrows = scope.startsWith('any-');
    const holders = [
      ...(narrows || /:(stack|run|job)\b/.test(url) ? ['own'] : []),
      ...(narrows || (scope === 'path' && /:(deployment|run|job)\b/.test(url)) ? ['deployment'] : []),
    ];
    const roles = ROLES.includes(permission) ? ROLES.slice(ROLES.indexOf(permission)) : [];
    return [
      ...roles.flatMap((role) => ['all', ...holders].map((holder) => `${holder} ${role}`)),
      ...(permission.startsWith('read') ? holders.map((holder) => `${holder} secrets`) : []),
      ...(narrows ? ['other deployment'] : []),
      ...(scope === 'any-stack' ? ['other stack'] : []),
    ];
  }

  it('admit exactly the tokens that have their permission on their stack or deployment', async () => {
    for (const route of documented)
      expect.soft(await admittedTo(route), nameOf(route)).toEqual(entitledTo(route).sort());
  });

  it('let the read role change nothing, and the plan role only upload, start, retry and cancel', () => {
    const changing = documented.filter(
      ({ method, permission }) => method !== 'GET' && !['approve', 'admin'].includes(permission!),
    );
    expect(changing.map((route) => `${route.permission ?? accessOf(route).kind}: ${nameOf(route)}`).sort()).toEqual([
      'plan: POST /v1/runs/:run/cancel',
      'plan: POST /v1/runs/:run/retry',
      'plan: POST /v1/stacks/:stack/configurations',
      'plan: POST /v1/stacks/:stack/drift-checks',
      'plan: POST /v1/stacks/:stack/runs',
      'signed-body: POST /v1/git/hooks/:hook',
    ]);
  });

  it("show another deployment's token nothing of this one, wherever they admit it", async () => {
    const narrowing = documented.filter((route) => accessOf(route).scope?.startsWith('any-'));
    const seenBy = (label: string) =>
      Promise.all(narrowing.map(async (route) => JSON.stringify((await knock(route, tokens[label]!)).body)));
    const showing = (bodies: string[]) =>
      narrowing.filter((_, index) => /canary|-run/.test(bodies[index]!)).map(({ url }) => url);
    expect(showing(await seenBy('deployment admin'))).toEqual(
      expect.arrayContaining([
        '/v1/audit',
        '/v1/runs',
        '/v1/stacks/:stack/deployments',
        '/v1/stacks/:stack/runs',
        '/v1/variable-sets',
      ]),
    );
    expect(showing(await seenBy('other deployment'))).toEqual([]);
    // These check each deployment themselves, so a new one needs its cases in test/access/deployments.db.test.ts.
    expect(
      narrowing
        .filter(({ method }) => method !== 'GET')
        .map(nameOf)
        .sort(),
    ).toEqual([
      'POST /v1/stacks/:stack/configurations',
      'POST /v1/stacks/:stack/drift-checks',
      'POST /v1/stacks/:stack/runs',
    ]);
  });

  it("show another stack's token nothing of this one in a list", async () => {
    const lists = documented.filter((route) => accessOf(route).scope === 'any-stack');
    const seenBy = async (label: string) =>
      JSON.stringify(await Promise.all(lists.map(async (route) => (await knock(route, tokens[label]!)).body)));
    expect(lists.filter(({ method }) => method !== 'GET')).toEqual([]);
    expect(await seenBy('own admin')).toMatch(/shop-run/);
    expect(await seenBy('other stack')).toMatch(/other-run/);
    expect(await seenBy('other stack')).not.toMatch(/shop/);
    for (const list of ['runs', 'audit']) {
      expect((await server.call(`GET /v1/${list}?stack=shop`, { token: tokens['other stack'] })).body.items).toEqual(
        [],
      );
    }
  });
});

describe('the routes of the worker API', () => {
  it("admit only workers' tokens, or only the credential of that very job", async () => {
    const forWorkers = routes.filter(({ method, url }) => method !== 'HEAD' && url.startsWith('/worker/'));
    expect(forWorkers.length).toBeGreaterThan(10);
    for (const route of forWorkers) {
      const ofJob = route.url.includes('/jobs/');
      expect
        .soft(await admittedTo(route), nameOf(route))
        .toEqual(ofJob ? ['job of shop'] : ['all-pools worker', 'pool worker']);
    }
  });

  it('take only state, logs and the result from a job whose lease has ended', async () => {
    await server.db.job.update({ where: { id: 'shop-job' }, data: { status: 'lost', leaseEndsAt: new Date() } });
    const stillOpen = [];
    for (const route of routes.filter((each) => each.method !== 'HEAD' && accessOf(each).kind === 'job-credential')) {
      if ((await knock(route, tokens['job of shop']!)).body.code !== 'lease_lost') stillOpen.push(nameOf(route));
    }
    expect(stillOpen.sort()).toEqual(['progress', 'result', 'state'].map((name) => `POST /worker/v1/jobs/:id/${name}`));
  });
});
