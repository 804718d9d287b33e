import path from 'node:path';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { StackdClient } from '#contracts';
import { newSecret } from '../git/support/followed-stack.js';
import { github } from '../git/support/github.js';
import { startStandIn } from '../git/support/stand-in.js';
import { apiReplies } from '../identity/support/api-replies.js';
import { collect } from '../support/cli.js';
import { serveOnLoopback } from '../support/loopback.js';
import { until } from '../support/runs.js';
import { temporaryDirectory, writeStackFiles } from '../support/stack-files.js';
import { applied, settled, type TestStack, useDaemon } from '../support/stacks.js';
import { engines } from '../support/tools.js';
import { coreOf, ENCODINGS, GENERATED, plantedStack, publisher, STAGES, valueOf } from './support/planted.js';

// For a longer series: SECRETS_ROUNDS=20 SECRETS_SEED=7 npx vitest run test/secrets/planted-secrets.e2e.test.ts
const ROUNDS = Number(process.env.SECRETS_ROUNDS ?? 1);
const SEED = Number(process.env.SECRETS_SEED ?? 1);

const seedText = fc.noBias(fc.uuid());
const plantings = fc.record({
  encoding: fc.noBias(fc.constantFrom(...(Object.keys(ENCODINGS) as (keyof typeof ENCODINGS)[]))),
  seeds: fc.record({
    variable: seedText,
    set: seedText,
    stable: seedText,
    upstream: seedText,
    attribute: seedText,
    control: seedText,
  }),
});
const settings = Array.from({ length: ROUNDS }, () =>
  engines.flatMap(({ name: engine }) => STAGES.map((stage) => ({ engine, stage }))),
).flat();
const cases = fc
  .sample(plantings, { seed: SEED, numRuns: settings.length })
  .map((planting, index) => ({ ...planting, ...settings[index]! }));
const published = `published ${SEED}`;

const outside = temporaryDirectory();
const daemon = useDaemon({ args: ['--sandbox-path', outside] });
const webhookBodies: string[] = [];
let upstream: TestStack;

beforeAll(async () => {
  const url = await serveOnLoopback(async (request, response) => {
    webhookBodies.push(await text(request));
    response.end();
  });
  await daemon.dev.client.integrations.createWebhook({ name: 'all', url, secret: newSecret() });
  upstream = await daemon.stack();
  await upstream.client.access.grant({ outputsOf: upstream.name }, '*');
  applied(await upstream.apply(publisher(published)));
});

/** Has the git host start the run: by a push for an apply, and otherwise by a pull request. */
async function runFromGit(stack: TestStack, files: Record<string, string>, applies: boolean) {
  const { integrations } = stack.client;
  const [host, secret] = [await startStandIn(github), newSecret()];
  let sha = await host.repository.commit(applies ? files : { ...files, 'main.tfdeploy.hcl': '' });
  const connection = { repository: host.url, host: github.name, token: host.token, secret, autoApprove: true };
  const { webhookUrl } = await integrations.connectGit(stack.name, connection);
  if (!applies) {
    sha = await host.repository.commit(files, 'change');
    host.pulls.set(1, { branch: 'change' });
    const { headers, body } = github.delivery({ pullRequest: 1 }, secret);
    await fetch(webhookUrl, { method: 'POST', body, headers: { 'content-type': 'application/json', ...headers } });
  }
  const commit = await until(async () =>
    (await collect(integrations.gitCommits(stack.name))).find((each) => each.sha === sha),
  );
  expect(commit.outcome, JSON.stringify(commit)).toBe('started');
  const run = await settled(stack.client, { id: commit.runIds[0]! });
  await until(() => host.statuses.some((each) => each.sha === sha && each.state !== 'pending'));
  await integrations.disconnectGit(stack.name);
  return { run, host };
}

/** By route. */
async function repliesToReader({ name, client: admin }: TestStack) {
  const { url } = daemon.dev;
  const { token } = await admin.access.createToken({ name, role: 'read', stacks: [name] });
  const client = Object.assign(new StackdClient({ url, token }), { variableSets: () => admin.variableSets() });
  const replies: Record<string, string> = {};
  for await (const [route, reply] of apiReplies({ ...daemon.dev, token, client })())
    replies[route] = (replies[route] ?? '') + String(reply);
  return replies;
}

describe.concurrent(`secrets planted with seed ${SEED}`, () => {
  it.each(cases)('reach no reader when $engine fails at $stage, quoting them $encoding', async (planting) => {
    const { engine, stage, encoding } = planting;
    const seeds = { ...planting.seeds, published };
    const stack = await daemon.stack({ engine });
    const { id: set } = await stack.client.createVariableSet({ name: stack.name, readers: [stack.name] });
    for (const key of ['set', 'stable'] as const)
      await stack.client.setVariable({ set, category: 'terraform', key }, { value: valueOf(seeds[key]) });
    await writeStackFiles({ [stack.name]: valueOf(seeds.attribute) }, outside);
    const sources = {
      variableSet: stack.name,
      publisher: upstream.name,
      attributeFile: path.join(outside, stack.name),
    };

    const files = plantedStack({ seeds, stage, encoding, ...sources });
    const { run, host } = await runFromGit(stack, files, stage === 'apply');
    const received = {
      ...(await repliesToReader(stack)),
      webhook: await until(() => webhookBodies.filter((body) => body.includes(run.id)).join()),
      comment: host.comments.map(({ body }) => body).join(),
      status: JSON.stringify(host.statuses),
    };
    const placesWith = (pattern: RegExp) =>
      Object.entries(received).flatMap(([place, content]) => (pattern.test(content) ? [place] : []));

    const failed = (await collect(stack.client.jobs(run.id))).filter(({ status }) => status === 'failed');
    expect(failed.map(({ kind }) => kind)).toContain(stage === 'validation' ? 'evaluate' : stage);

    const { control, ...secrets } = seeds;
    const patterns = [
      ...Object.entries(secrets).map(([source, seed]) => [source, new RegExp(coreOf(seed))] as const),
      ...GENERATED.map((pattern) => [pattern.source, pattern] as const),
    ];
    const leaks = patterns.flatMap(([source, pattern]) => placesWith(pattern).map((place) => `${source} in ${place}`));
    expect(leaks).toEqual([]);

    // The same errors quote a value that is no secret. A reader sees it, and the wider audience gets no such text.
    const withControl = placesWith(new RegExp(coreOf(control)));
    expect(withControl, JSON.stringify(run.diagnostics)).toEqual(
      expect.arrayContaining(['/v1/runs/{run}', '/v1/jobs/{job}/log']),
    );
    expect(withControl.filter((place) => !place.startsWith('/'))).toEqual([]);
    if (stage !== 'apply') {
      expect(received.comment).toMatch(/on \S*main\.\S+ line \d+/);
      expect(received.comment).toContain(`Read it at ${daemon.dev.url}/runs/${run.id}`);
    }
  });
});
