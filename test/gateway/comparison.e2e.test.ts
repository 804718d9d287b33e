import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { folderFor, stepsOf } from '../conformance/cases.js';
import { type Moto, startMoto } from '../support/aws.js';
import { type Dev, HOST_NETWORK, startDev } from '../support/daemon.js';
import { sampleOf, TESTS_ALL } from '../support/samples.js';
import { temporaryDirectory } from '../support/stack-files.js';
import { applied, createStack, type TestStack } from '../support/stacks.js';
import { engines } from '../support/tools.js';
import { AFTER, BEFORE } from './support/aws-stack.js';
import { recordOf } from './support/records.js';
import { componentUsing, DrivenStack, oneComponent } from '../support/runs.js';

/** Those that run a provider which is not built in. */
const CASES = sampleOf(['provider-wiring', 'import-block', 'provider-for-each']);

let moto: Moto;
beforeAll(async () => void (moto = await startMoto()));
afterAll(() => moto?.stop());

async function recordCases({ client }: Dev) {
  const entries = CASES.map(async (name) => {
    const stack = await createStack(client);
    const records = [];
    for (const step of stepsOf(name)) {
      const folder = await folderFor(name, step);
      records.push(await recordOf(stack, applied(await (step.destroy ? stack.destroy(folder) : stack.apply(folder)))));
    }
    return [name, records];
  });
  return Object.fromEntries(await Promise.all(entries));
}

async function seedAws({ client }: Dev) {
  await fetch(`${moto.url}/moto-api/reset`, { method: 'POST' });
  const stack = await createStack(client);
  applied(await stack.apply(BEFORE));
  return stack;
}

const changeAws = async (stack: TestStack) => recordOf(stack, applied(await stack.apply(AFTER)));

/** An engine that is given running providers finds them in its environment, which a provisioner inherits. */
async function usesGateway(dev: Dev) {
  const module = `resource "null_resource" "this" {\n provisioner "local-exec" { command = "env | cut -d= -f1" }\n}`;
  const files = { ...oneComponent(module), 'main.tfcomponent.hcl': componentUsing('null') };
  const stack = await DrivenStack.create(dev.client, { name: `probe-${dev.pid}` }, files);
  return (await stack.log((await stack.apply()).id)).includes('TF_REATTACH_PROVIDERS');
}

describe.each(sampleOf(engines))('with the gateway on and off, $name', (engine) => {
  const dataDir = temporaryDirectory();
  let dev: Dev;
  let [on, off]: any[] = [];

  beforeAll(async () => {
    // A call that missed its endpoint would end at this proxy, which takes none, instead of at AWS.
    const env = {
      AWS_ENDPOINT_URL: moto.url,
      HTTPS_PROXY: moto.url,
      STACKD_PASS_ENV: 'AWS_ENDPOINT_URL',
      ...HOST_NETWORK,
    };
    dev = await startDev({ engine, dataDir, env });
    on = {
      cases: await recordCases(dev),
      aws: TESTS_ALL && (await changeAws(await seedAws(dev))),
      usedGateway: await usesGateway(dev),
    };
    // Both sides start from what the gateway made, which saves the slow side a run.
    const seeded = TESTS_ALL && (await seedAws(dev));
    await dev.stop();

    dev = await startDev({ engine, dataDir, env, args: ['--gateway', 'off', '--port', new URL(dev.url).port] });
    off = {
      cases: await recordCases(dev),
      aws: seeded && (await changeAws(seeded)),
      usedGateway: await usesGateway(dev),
    };
  }, 900_000);
  afterAll(() => dev?.stop());

  it('uses the gateway unless told not to', () => {
    expect([on.usedGateway, off.usedGateway]).toEqual([true, false]);
  });

  it.each(CASES)('gives the same plans and states for the conformance case %s', (name) => {
    expect(on.cases[name][0].states).not.toEqual([]);
    expect(on.cases[name]).toEqual(off.cases[name]);
  });

  // AWS is slow without the gateway.
  it.runIf(TESTS_ALL)('gives the same plan and state for AWS', () => {
    expect(on.aws).toEqual(off.aws);

    expect(on.aws.plans[0].counts).toMatchObject({ add: 11, import: 1, move: 1, remove: 1, forget: 2 });
    const { resources } = on.aws.states[0];
    expect(
      new Set(
        resources.filter(({ mode, type }) => mode === 'managed' && type.startsWith('aws_')).map(({ type }) => type),
      ).size,
    ).toBe(11);
    const topics = resources.filter(({ type }) => type === 'aws_sns_topic');
    expect(topics.map(({ instances }) => instances[0].attributes.region)).toEqual(['us-east-1', 'eu-west-1']);
  });
});
