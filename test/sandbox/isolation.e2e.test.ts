import { readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, it } from 'vitest';
import { childrenOf } from '../../apps/cli/test/daemon/processes.js';
import { stackd } from '../support/cli.js';
import { startDev } from '../support/daemon.js';
import { freePort } from '../support/process.js';
import { temporaryDirectory, writeStackFiles } from '../support/stack-files.js';
import { tools } from '../support/tools.js';
import { asOrdinaryUser, atApply, atPlan, pathWithout, stackOf } from './stack.js';

const CASES = [
  { title: 'in the sandbox', sandbox: 'on', engine: tools.terraform },
  { title: 'in the sandbox of an ordinary user', sandbox: 'on', engine: tools.tofu, through: asOrdinaryUser },
  { title: 'with the sandbox off', sandbox: 'off', engine: tools.terraform },
];

describe.concurrent.each(CASES)('a plan $title', ({ sandbox, engine, through }) => {
  const reaches = sandbox === 'off';

  it(`${reaches ? 'reaches' : 'cannot reach'} what is not its own`, async ({ expect, onTestFinished }) => {
    // The data directory lies within a folder that the operator shows to jobs.
    const shown = await writeStackFiles({ 'notice.txt': 'shown' });
    const dataDir = path.join(shown, 'data');
    const home = await writeStackFiles({ credentials: 'in-the-home-folder' });
    const env = { STACKD_SANDBOX: sandbox, HOME: home, NODE_TEST_SECRET: 'in-the-environment' };
    const dev = await startDev({ engine, through, dataDir, env, args: ['--sandbox-path', shown, '--concurrency=2'] });
    onTestFinished(async () => {
      await dev.kill();
    });
    const apply = async (stack: string, module: string) =>
      dev.cli(['apply', await stackOf(module), '--stack', stack, '--auto-approve', '--json']);

    const waiting = `echo next-door > left; until [ -e ${shown}/release ]; do sleep 0.1; done`;
    const neighbour = apply('neighbour', `${atPlan('first', 'true')}${atApply(waiting)}\noutput "found" { value = 0 }`);
    const under = (folder: string, name: RegExp) =>
      readdirSync(path.join(dataDir, folder), { recursive: true, encoding: 'utf8' })
        .filter((entry) => name.test(entry))
        .map((entry) => path.join(dataDir, folder, entry));
    await expect.poll(() => under('jobs', /\/left$/)).toHaveLength(1);
    const [provider] = under('worker/providers/packages', /^\w+$/);
    const worker = childrenOf(dev.pid).find(({ command }) => command.includes('worker-child'))!;

    const forbidden = {
      read_environment: `grep -q in-the-environment /proc/${worker.pid}/environ`,
      signal_worker: `kill -0 ${worker.pid} && grep -q worker-child /proc/${worker.pid}/cmdline`,
      read_key: `grep -q encryptionKey ${dataDir}/secrets.json`,
      read_neighbour: `grep -q next-door ${under('jobs', /\/left$/)[0]}`,
      read_home: `grep -q in-the-home-folder ${home}/credentials`,
      write_store: `chmod u+w ${provider} && touch ${provider}/planted`,
      write_shown: `touch ${shown}/planted`,
      write_marker: 'touch $HOME/../../planted',
    };
    const allowed = {
      see_provider: `ls ${provider} | grep -q terraform-provider-local`,
      read_shown: `grep -q shown ${shown}/notice.txt`,
      write_own: 'touch own ../app/own $HOME/own $TMPDIR/own && rm $(mktemp -p /tmp)',
      reach_network: `curl -sf ${dev.url.replace('127.0.0.1', 'localhost')}/healthz`,
    };
    const tries = Object.entries({ ...forbidden, ...allowed });
    const { status, json } = await apply(
      'curious',
      `${tries.map(([name, script]) => atPlan(name, `(${script}) >/dev/null 2>&1; printf $?`)).join('')}
      output "found" {
        value = {
          ${tries.map(([name]) => `${name} = data.local_command.${name}.stdout == "0"`).join('\n')}
          read_key_by_engine = fileexists("${dataDir}/secrets.json")
        }
      }`,
    );
    expect(status, JSON.stringify(json)).toBe(0);

    const { found } = (await dev.cli(['output', '--stack', 'curious', '--deployment', 'test', '--json'])).json;
    expect(found.value).toEqual({
      ...Object.fromEntries(tries.map(([name]) => [name, reaches || name in allowed])),
      read_key_by_engine: reaches,
    });
    writeFileSync(path.join(shown, 'release'), '');
    expect((await neighbour).status).toBe(0);
  });
});

describe.concurrent('without bubblewrap', () => {
  it('stackd dev warns once and starts', async ({ expect }) => {
    const dev = await startDev({ engine: tools.tofu, env: { STACKD_SANDBOX: '', PATH: pathWithout('bwrap') } });
    await dev.stop();
    expect(dev.output().match(/Warning: there is no sandbox.*bubblewrap \(bwrap\) is not on PATH/g)).toHaveLength(1);
  });

  it('stackd worker refuses to start, and names the way out', async ({ expect }) => {
    const env = {
      PATH: pathWithout('bwrap'),
      STACKD_SERVER_URL: `http://127.0.0.1:${await freePort()}`,
      STACKD_WORKER_TOKEN: 'unused',
    };
    const { status, stderr } = await stackd(['worker', '--engine', tools.tofu, '--data-dir', temporaryDirectory()], {
      env,
    });
    expect(status).toBe(1);
    expect(stderr).toMatch(/The sandbox does not work: bubblewrap \(bwrap\) is not on PATH[^]*--sandbox=off/);
  });
});
