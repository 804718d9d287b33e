import { afterAll, beforeAll, expect, it } from 'vitest';
import { LINK_LOCAL_RANGES, METADATA_RANGES } from '#network';
import { type JobOptions, type Machine, startMachine } from './support/machine.js';
import { http, sorted, udp } from './support/probes.js';

let machine: Machine;
beforeAll(async () => {
  machine = await startMachine();
});
afterAll(() => machine.stop());

async function expectOfJob(options: JobOptions, { reached = [], refused = [] }: Record<string, string[]>) {
  expect(await sorted([...reached, ...refused], (script) => machine.job(script, options))).toEqual({
    reached,
    refused,
  });
}

const ADDRESSES = ['127.0.0.1', '127.0.0.53', '[::1]', '10.77.0.1', '[fd77::1]', '10.78.0.1', '169.254.77.53'];
const CLOSED = [...ADDRESSES.map((address) => http(`${address}:8001`)), udp('127.0.0.1'), udp('10.77.0.1')];
const STAND_INS = [http('10.77.0.3:8001'), http('[fd77::3]:8001'), udp('10.77.0.3'), udp('fd77::3')];
const deny = ['10.77.0.3', 'fd77::3'];

it('reaches private networks, but not its own machine or a link-local address', async () => {
  expect(await sorted(CLOSED, machine.outsideJob)).toEqual({ reached: CLOSED, refused: [] });
  await expectOfJob({}, { reached: STAND_INS, refused: CLOSED });
});

it('has a rule against each link-local and metadata range', async () => {
  const rules = await machine.job('ip -4 rule; ip -6 rule');
  const prohibited = [...rules.matchAll(/from all to (\S+) prohibit/g)].map(([, range]) => range);
  const ranges = [...LINK_LOCAL_RANGES, ...METADATA_RANGES].map((range) => range.replace(/(\.\d+)\/32$|\/128$/, '$1'));
  expect(prohibited).toEqual(expect.arrayContaining([...ranges, '169.254.0.0/16', 'fd00:ec2::/32']));
  const opened = [...rules.matchAll(/from all to (.*) lookup main/g)].map(([, selector]) => selector);
  expect(opened).toEqual([expect.stringMatching(/^10\.77\.0\.2 .* dport 53$/), expect.stringMatching(/dport 53$/)]);
});

it('is refused at a denied address, and let through once that is allowed', async () => {
  await expectOfJob({ deny }, { reached: [http('10.77.0.2:8001'), http('[fd77::2]:8001')], refused: STAND_INS });
  await expectOfJob({ deny, allow: deny }, { reached: STAND_INS });
});

it('opens only the port that is named', async () => {
  const addresses = [...ADDRESSES, '10.77.0.3', '[fd77::3]'];
  await expectOfJob(
    { deny, allow: addresses.map((address) => `${address}:8001`) },
    { reached: [...CLOSED, ...STAND_INS], refused: addresses.map((address) => http(`${address}:8002`)) },
  );
});

it('opens only the loopback address that is named', async () => {
  await expectOfJob(
    { allow: ['127.0.0.53', '127.0.0.1:8001'] },
    {
      reached: [http('127.0.0.53:8001'), http('127.0.0.53:8002'), http('127.0.0.1:8001')],
      refused: [http('127.0.0.1:8002'), http('[::1]:8001')],
    },
  );
});

it('goes by the narrowest rule', async () => {
  await expectOfJob(
    { allow: ['10.77.0.0/24', 'localhost'], deny: ['10.0.0.0/8', '10.77.0.3', '10.77.0.4:8001', '127.0.0.1:8001'] },
    {
      reached: [http('10.77.0.2:8001'), http('10.77.0.4:8002'), http('127.0.0.1:8002'), http('[::1]:8001')],
      refused: [http('10.77.0.3:8001'), http('10.77.0.4:8001'), http('127.0.0.1:8001')],
    },
  );
});

it('cannot lift a rule, or get round it', async () => {
  const lift = 'ip rule add pref 1 lookup main';
  await expectOfJob(
    { deny },
    {
      reached: ['ip rule', http('10.77.0.2:8001', '--interface eth0')],
      refused: [
        lift,
        `unshare --map-root-user ${lift}`,
        'ip route add 10.77.0.3 dev eth0 table local',
        'test -w /proc/sys/net/ipv4/conf/all/route_localnet',
        http('10.77.0.3:8001', '--interface eth0'),
        http('[fd77::3]:8001', '--interface eth0'),
        http('127.0.0.1:8001', '--interface eth0 --max-time 2'),
        http('[::ffff:10.77.0.3]:8001'),
        http('0.0.0.0:8001'),
        // Pasta can stand in for the worker's loopback at the gateway's address.
        http('192.0.0.1:8001'),
        ...STAND_INS,
      ],
    },
  );
});

it.each(['127.0.0.53', '::1', '10.77.0.1', '169.254.77.53'])(
  'uses a resolver at %s, and nothing else there',
  async (resolver) => {
    const lookUp = 'getent ahostsv4 service.test | grep -q 10.77.0.2';
    const host = resolver.includes(':') ? `[${resolver}]` : resolver;
    await expectOfJob(
      { resolver },
      {
        reached: [lookUp, `RES_OPTIONS=use-vc ${lookUp}`, http('service.test:8001')],
        refused: [http(`${host}:8001`), udp(resolver)],
      },
    );
  },
);

it.each(['127.0.0.1', 'localhost', '10.77.0.1'])('uses a proxy at %s, and nothing else there', async (host) => {
  await expectOfJob(
    { env: { http_proxy: `http://${host}:8001` } },
    { reached: [http('behind-the-proxy.test:1')], refused: [http(`${host}:8002`, '--noproxy "*"')] },
  );
});

it('is refused at a closed port, even where the rest is allowed', async () => {
  const addresses = ['127.0.0.1', '[::1]', '10.77.0.1'];
  await expectOfJob(
    { deny: ['localhost:8001', '10.77.0.1:8001'], allowLoopback: true, allow: ['10.77.0.1'] },
    {
      reached: addresses.map((address) => http(`${address}:8002`)),
      refused: [...addresses.map((address) => http(`${address}:8001`)), http('127.0.0.1:8001', '--interface lo')],
    },
  );
});

it('starts on a machine that is offline', async () => {
  await expectOfJob({ isOffline: true }, { reached: ['true'], refused: [http('10.77.0.2:8001')] });
});
