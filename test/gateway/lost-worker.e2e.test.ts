import { expect, it, onTestFinished } from 'vitest';
import { childrenOf } from '../../apps/cli/test/daemon/processes.js';
import { startDev } from '../support/daemon.js';
import { descendantsOf, isAlive } from '../support/process.js';
import { createStack } from '../support/stacks.js';
import { tools } from '../support/tools.js';

const SLEEPER = {
  'test.tfdeploy.hcl': 'deployment "test" {}',
  'main.tfcomponent.hcl': `
    required_providers {
      time = { source = "hashicorp/time" }
    }
    provider "time" "this" {}
    component "app" {
      source    = "./app"
      providers = { time = provider.time.this }
    }`,
  'app/main.tf': 'resource "time_sleep" "long" { create_duration = "1h" }',
};

it('ends a busy provider when its worker is killed, even without the sandbox', async () => {
  const dev = await startDev({ engine: tools.terraform, env: { STACKD_SANDBOX: 'off' } });
  onTestFinished(async () => {
    await dev.stop();
  });
  const stack = await createStack(dev.client);
  const [run] = await stack.start(SLEEPER, { autoApprove: true });
  for await (const event of dev.client.events(run!.id)) if (event.type === 'resource') break;

  const worker = childrenOf(dev.pid).find(({ command }) => command.includes('worker-child'))!;
  const providers = descendantsOf(worker.pid, 'terraform-provider-time_v0.14.0');
  expect(providers).toHaveLength(1);
  process.kill(worker.pid, 'SIGKILL');
  await expect.poll(() => providers.some(isAlive)).toBe(false);
});
