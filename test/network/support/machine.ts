import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { startProcess, type TestProcess } from '../../support/process.js';
import { temporaryDirectory } from '../../support/stack-files.js';

export type Machine = Awaited<ReturnType<typeof startMachine>>;

export interface JobOptions {
  allow?: string[];
  deny?: string[];
  allowLoopback?: boolean;
  resolver?: string;
  env?: NodeJS.ProcessEnv;
  /** The machine then has only its loopback interface. */
  isOffline?: boolean;
}

const REMOTE = ['10.77.0.2', '10.77.0.3', '10.77.0.4', '169.254.77.53', 'fd77::2', 'fd77::3'];
/** The last is on an interface without a carrier. */
const OWN = ['127.0.0.1', '127.0.0.53', '::1', '10.77.0.1', 'fd77::1', '10.78.0.1'];

const assign = (address: string) =>
  address.includes(':') ? `ip address add ${address}/64 dev eth0 nodad` : `ip address add ${address}/24 dev eth0`;

/**
 * A stand-in for a worker's machine, joined to one for the rest of the world. Both are namespaces, with no way to the
 * real network, and serve services.mjs at every address.
 */
export async function startMachine() {
  const started: TestProcess[] = [];
  const PATH = `${process.env.PATH}:/usr/sbin:/sbin`;
  const start = ([program, ...args]: string[], env?: NodeJS.ProcessEnv) => {
    started.push(startProcess(program!, args, { env: { PATH, ...env } }));
    return started.at(-1)!;
  };
  const serve = async (command: string[]) => {
    const service = start(command);
    await service.until(() => service.output().includes('ready'));
    return service;
  };
  const run = async (command: string[], env?: NodeJS.ProcessEnv) => {
    const { status, stdout, stderr } = await start(command, env).result();
    if (status !== 0) throw new Error(`${command.join(' ')} failed:\n${stdout}${stderr}`);
    return stdout;
  };
  const within = ({ pid }: TestProcess) => ['nsenter', `--target=${pid}`, '--user', '--net', '--preserve-credentials'];
  const shell = (holder: TestProcess, lines: string[]) => run([...within(holder), 'sh', '-ec', lines.join('\n')]);
  const hold = ['--net', 'sh', '-c', 'echo ready; exec sleep infinity'];

  const own = await serve(['unshare', '--map-root-user', ...hold]);
  const remote = await serve([...within(own), 'unshare', ...hold]);
  const bringUp = ['echo 0 > /proc/sys/net/ipv6/conf/eth0/accept_dad', 'ip link set lo up', 'ip link set eth0 up'];
  await shell(own, [
    `ip link add eth0 type veth peer name eth0 netns ${remote.pid}`,
    ...bringUp,
    ...['10.77.0.1', 'fd77::1'].map(assign),
    'ip route add default via 10.77.0.2',
    'ip link add idle type veth peer name unplugged',
    'ip link set idle up',
    'ip address add 10.78.0.1/24 dev idle',
  ]);
  await shell(remote, [...bringUp, ...REMOTE.map(assign)]);
  const services = [process.execPath, path.join(import.meta.dirname, 'services.mjs')];
  await Promise.all([serve([...within(own), ...services, ...OWN]), serve([...within(remote), ...services, ...REMOTE])]);

  /** Runs a command on the machine, which then has this resolver. */
  function withResolver(resolver: string, command: string[]) {
    const file = path.join(temporaryDirectory(), 'resolv.conf');
    writeFileSync(file, `nameserver ${resolver}\n`);
    const mount = 'mount --bind "$0" /etc/resolv.conf && exec "$@"';
    return [...within(own), 'unshare', '--mount', 'sh', '-c', mount, file, ...command];
  }

  function job(script: string, given: JobOptions = {}) {
    const { allow = [], deny = [], resolver = '10.77.0.2', env, isOffline, ...options } = given;
    const settings = JSON.stringify({ rules: { allow, deny }, ...options });
    const program = path.join(import.meta.dirname, 'job.mjs');
    const offline = isOffline ? ['unshare', '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'offline'] : [];
    return run(withResolver(resolver, [...offline, process.execPath, program, settings, script]), env);
  }

  return {
    /** Gives what the script printed. */
    job,
    /** Runs a script on the machine itself. */
    outsideJob: (script: string) => run(withResolver('10.77.0.2', ['bash', '-c', script])),
    stop: () => Promise.all(started.map((each) => each.kill())),
  };
}
