import { describe, expect, it } from 'vitest';
import type { StartRuns } from '#contracts';
import { packUpload } from '#sources';
import { person, storeBlock, uniqueName } from './support.js';
import { ECHO, echo, output, stackOf, variable } from '../language/snippets.js';
import { collect } from '../support/cli.js';
import { useInProcess } from '../support/in-process.js';
import { writeStackFiles } from '../support/stack-files.js';
import { applied, errorsOf, settled } from '../support/stacks.js';

const here = useInProcess();

const FORBIDDEN = { code: 'forbidden' };
const BOTH = 'deployment "dev" {}\ndeployment "prod" {}\n';
const ALWAYS = 'orchestrate "auto_approve" "always" {\ncheck {\ncondition = true\nreason = "No."\n}\n}\n';

const filesOf = (deployments: string, version = 1, components = echo('app')) =>
  stackOf(components, { 'main.tfdeploy.hcl': deployments, 'echo/main.tf': `${ECHO}# ${version}\n` });

/** A stack with both deployments applied, and someone who may approve only `dev`. */
async function setUp(files = filesOf(BOTH)) {
  const stack = await here.stack();
  const started = await stack.start(files, { autoApprove: true });
  const [, prodRun] = (await Promise.all(started.map((run) => settled(stack.client, run)))).map(applied);
  const tester = await person(here.server, 'approve', { name: stack.name, deployments: ['dev'] });
  const upload = async (next: Record<string, string>) =>
    (await tester.client.upload(stack.name, await packUpload(await writeStackFiles(next)))).id;
  const run = async (
    { client }: Pick<typeof tester, 'client'>,
    configurationId: string,
    request: Partial<StartRuns>,
  ) => {
    const { runs } = await client.startRuns(stack.name, { configurationId, operation: 'apply', ...request });
    return settled(client, runs[0]!);
  };
  return { stack, tester, upload, run, prodRun: prodRun! };
}

describe('whoever may approve dev alone', () => {
  it('applies dev, and neither starts nor sees anything of prod', async () => {
    await here.startWorker();
    const { stack, tester, upload, run, prodRun } = await setUp();
    const { client } = tester;
    const next = await upload(filesOf(ALWAYS + BOTH, 2));
    applied(await run(tester, next, { deployments: ['dev'] }));

    const withoutProd = await upload(filesOf('deployment "dev" {}'));
    for (const operation of ['plan', 'apply', 'destroy'] as const) {
      await expect(run(tester, next, { operation, deployments: ['prod'] })).rejects.toMatchObject(FORBIDDEN);
      for (const id of [next, withoutProd])
        await expect(run(tester, id, { operation })).rejects.toThrow('Choose with --deployment from: dev.');
    }
    for (const deployments of [undefined, ['prod'], ['unknown']])
      await expect(client.checkDrift(stack.name, { deployments })).rejects.toMatchObject(FORBIDDEN);
    await expect(client.configurations.diff({ stack: stack.name, id: next }, 'prod')).rejects.toMatchObject(FORBIDDEN);
    expect((await collect(client.configurations.list(stack.name))).flatMap(({ appliedTo }) => appliedTo)).toEqual([
      'dev',
    ]);
    expect(await collect(stack.client.allRuns({ stack: stack.name, deployment: 'prod' }))).toMatchObject([
      { id: prodRun.id },
    ]);
  });

  it('gets no rule and no destroy past the approver who promotes their upload', async () => {
    await here.startWorker();
    const { stack, tester, upload, run } = await setUp();
    const prod = { deployments: ['prod'] };
    expect(await run(stack, await upload(filesOf(ALWAYS + BOTH, 2)), prod)).toMatchObject({
      status: 'awaiting_approval',
      reason: `${tester.actor} uploaded this configuration and may not approve this deployment, so no rule in it counts.`,
    });
    const destroying = await upload(filesOf(`${ALWAYS}deployment "dev" {}\ndeployment "prod" { destroy = true }`));
    const waiting = await run(stack, destroying, { ...prod, autoApprove: true });
    expect(waiting).toMatchObject({ status: 'awaiting_approval', destroy: true });
    for (const verb of ['approve', 'discard', 'cancel', 'retry'] as const)
      await expect(tester.client[verb](waiting.id, {})).rejects.toMatchObject(FORBIDDEN);
    applied(await run(stack, await upload(filesOf(BOTH, 3)), { ...prod, autoApprove: true }));
  });

  it("cannot take a name out of prod's depends_on, which an approver of prod can", async () => {
    await here.startWorker();
    const { stack, upload, run } = await setUp(
      filesOf('deployment "dev" {}\ndeployment "prod" { depends_on = [deployment.dev] }'),
    );
    const request = { deployments: ['prod'], autoApprove: true };
    await expect(run(stack, await upload(filesOf(BOTH, 2)), request)).rejects.toThrow(
      'takes "dev" out of the depends_on',
    );
    applied(await stack.run(filesOf(BOTH, 2), request));
  });

  it("plans prod only as a speculative run, and leaves no upload for a push to prod's state", async () => {
    await here.startWorker();
    const { stack, upload, run } = await setUp();
    const id = await upload(filesOf(`${BOTH}deployment "new" {}`, 2));
    const queueOf = async (deployment: string) => {
      const { id: runId } = await run(stack, id, { operation: 'plan', deployments: [deployment] });
      return (await here.server.db.job.findFirstOrThrow({ where: { runId } })).queue;
    };
    expect([await queueOf('dev'), await queueOf('prod')].map((queue) => queue.endsWith('/speculative'))).toEqual([
      false,
      true,
    ]);
    const pushing = stack.client.pushState(
      { stack: stack.name, deployment: 'new' },
      { component: 'component.app', state: '{}' },
    );
    await expect(pushing).rejects.toThrow('There is no deployment named "new"');
  });

  it('does not reach a variable set that is granted to prod', async () => {
    await here.startWorker();
    const { stack, tester, upload, run } = await setUp();
    const set = uniqueName('set');
    await stack.client.createVariableSet({ name: set });
    await stack.client.setVariable({ set, category: 'terraform', key: 'key' }, { value: 'secret' });
    const granted = await here.server.cli(['varset', 'grant', set, `${stack.name}/prod`]);
    expect(granted.stdout).toContain(`to deployment ${stack.name}/prod`);
    const reading = (dev: string) =>
      filesOf(
        `${storeBlock(set)}locals { key = store.varset.keys.stable.key }
        deployment "dev" { inputs = { key = ${dev} } }
        deployment "prod" { inputs = { key = local.key } }`,
        2,
        variable('key') + echo('app', 'var.key'),
      );
    const honest = await upload(reading('"none"'));
    applied(await run(tester, honest, { deployments: ['dev'], autoApprove: true }));
    applied(await run(stack, honest, { deployments: ['prod'], autoApprove: true }));
    const refused = await run(tester, await upload(reading('local.key')), { deployments: ['dev'] });
    expect(errorsOf(refused)).toMatchObject([{ detail: expect.stringContaining(`grant ${set} ${stack.name}/dev`) }]);
    await expect(stack.client.access.revoke({ variableSet: set }, stack.name)).rejects.toThrow(
      `revoke "${stack.name}/prod"`,
    );
  });

  it('neither reads nor replaces what is published of prod, and cannot cut it off from upstream', async () => {
    const asked: string[] = [];
    await here.startWorker({
      answer(rootModule) {
        asked.push(rootModule);
        const entry = (name: string) => {
          const value = { kind: 'string', value: uniqueName(name) };
          return [name, { kind: 'object', entries: [['value', value]] }];
        };
        const names = ['of_dev', 'of_prod', 'stolen'].filter((name) => rootModule.includes(name));
        return { kind: 'object', entries: (names.length > 0 ? names : ['id']).map(entry) } as any;
      },
    });
    const upstream = await here.stack();
    await upstream.client.access.grant({ outputsOf: upstream.name }, '*');
    const link = `upstream_input "up" {\ntype = "stack"\nsource = "host/default/default/${upstream.name}"\n}\n`;
    const publishing = (blocks: Record<string, string>, more = '') =>
      filesOf(
        Object.entries(blocks).reduce(
          (text, [name, from]) => `${text}publish_output "${name}" { value = deployment.${from}.id }\n`,
          BOTH + more,
        ),
        1,
        echo('app') + output('id', 'component.app.id'),
      );
    const { stack, tester, upload, run } = await setUp(publishing({ of_dev: 'dev', of_prod: 'prod' }, link));
    const { id: prodId } = await stack.outputs('prod');

    asked.length = 0;
    const forged = await upload(publishing({ of_dev: 'dev', of_prod: 'dev', stolen: 'prod' }));
    const done = applied(await run(tester, forged, { deployments: ['dev'], autoApprove: true }));
    expect((await tester.client.plan(done.id, 1)).published?.map(({ name }) => name)).toEqual(['of_dev']);
    expect(done.diagnostics).toMatchObject([{ severity: 'warning', detail: expect.stringContaining('"of_prod"') }]);
    expect(asked.join()).not.toContain(prodId);
    expect(await here.server.db.stack.findUnique({ where: { name: stack.name } })).toMatchObject({
      upstreams: [upstream.name],
      publishedFrom: [
        { name: 'of_prod', deployments: ['prod'] },
        { name: 'of_dev', deployments: ['dev'] },
      ],
    });
  });
});

it('creates a token for a deployment on the command line, and refuses a pattern for its name', async () => {
  const { cli } = here.server;
  const create = (name: string) =>
    cli(['token', 'create', uniqueName('ci'), '--role', 'approve', '--all-stacks', '--deployment', name]);
  const token = (await create('dev')).stdout.trim();
  expect((await cli(['whoami'], { token })).stdout).toContain('approve on dev of all stacks');
  expect((await create('dev*')).stderr).toContain("must be a deployment's full name");
});
