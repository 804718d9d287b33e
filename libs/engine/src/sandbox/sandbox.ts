import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { hostView } from './host-view.js';
import { type Mount, mountArguments } from './mounts.js';

export interface SandboxOptions {
  /** The absolute paths of the engines. */
  engines: readonly string[];
  /** Further paths that jobs may read. */
  exposed: readonly string[];
  /** Folders that jobs may not see, even within one that they may. */
  hidden: readonly string[];
}

export interface NetworkNamespace {
  /** The words to put before a command, so that it runs in the namespace. */
  enter: readonly string[];
}

/** Its message is the reason. */
export class SandboxUnavailable extends Error {}

const ISOLATION = [
  ['--unshare-user', '--unshare-pid', '--unshare-ipc', '--unshare-cgroup-try'],
  // Root would otherwise keep its capabilities, and with them could make a read-only mount writable.
  ['--cap-drop', 'ALL'],
  ['--die-with-parent', '--proc', '/proc', '--dev', '/dev'],
  // Root needs no capability to change the kernel's settings, those of its network among them.
  process.getuid?.() === 0 ? ['--ro-bind', '/proc/sys', '/proc/sys'] : [],
].flat();

// Bubblewrap's own first process lets it exit while others still run, and they could then swap the files that the worker
// reads. With this shell as the first, it exits only when the kernel has ended them all.
const FIRST_PROCESS = ['--as-pid-1', '--', '/bin/sh', '-c', '"$@"; exit $?', 'sandbox'];

/** Confines programs with bubblewrap. */
export class Sandbox {
  private constructor(private readonly host: readonly Mount[]) {}

  /** Throws SandboxUnavailable unless each engine runs in it. */
  static async open({ engines, exposed, hidden }: SandboxOptions): Promise<Sandbox> {
    const sandbox = new Sandbox(hostView([...exposed, ...engines], hidden));
    await sandbox.attempt(['/bin/sh', '-c', ':']);
    for (const engine of engines) {
      await sandbox.attempt([engine, 'version']).catch((error: Error) => {
        throw new SandboxUnavailable(`${engine} needs files that --sandbox-path does not name: ${error.message}`);
      });
    }
    return sandbox;
  }

  /**
   * The words to put before a command, so that it runs in `directory` and sees the system and `mounts`. Without a
   * `network` it shares the worker's, and with `none` it reaches nothing.
   */
  prefix(mounts: readonly Mount[], directory: string, network: NetworkNamespace | 'none' | undefined): string[] {
    // The network is entered as its root, but the job stays the worker's user.
    const user = ['--uid', String(process.getuid?.()), '--gid', String(process.getgid?.())];
    return [
      ...(typeof network === 'object' ? [...network.enter, 'bwrap', ...user] : ['bwrap']),
      ...(network === 'none' ? ['--unshare-net'] : []),
      ...ISOLATION,
      ...mountArguments([...this.host, ...mounts]),
      '--chdir',
      directory,
      ...FIRST_PROCESS,
    ];
  }

  /** Throws SandboxUnavailable unless the command succeeds. */
  async attempt(command: string[], network?: NetworkNamespace): Promise<void> {
    const [program = '', ...args] = [...this.prefix([], '/', network), ...command];
    const env = { PATH: process.env.PATH, CHECKPOINT_DISABLE: '1', TF_CLI_CONFIG_FILE: '/dev/null' };
    await promisify(execFile)(program, args, { cwd: '/', env, timeout: 60_000 }).catch(
      (error: NodeJS.ErrnoException) => {
        throw new SandboxUnavailable(error.code === 'ENOENT' ? 'bubblewrap (bwrap) is not on PATH' : reasonOf(error));
      },
    );
  }
}

function reasonOf(error: Error & { stderr?: string }): string {
  return error.stderr?.trim().split('\n')[0] || 'it failed without a message';
}
