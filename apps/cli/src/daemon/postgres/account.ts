import { chown, readFile } from 'node:fs/promises';
import { findProgram } from '#engine';
import { SetupError } from '../setup-error.js';

const NOBODY = 65534;
const CAP_DAC_READ_SEARCH = 1n << 2n;

/** The user that PostgreSQL's programs run as. */
export interface Account {
  command(program: string, args: string[]): [string, string[]];
  own(directory: string): Promise<void>;
}

/**
 * PostgreSQL refuses to run as root, and no other user can reach a folder under root's home. So under root it runs as
 * `nobody`, with one capability that lets it traverse private folders. No permission has to be loosened.
 */
export async function postgresAccount(): Promise<Account> {
  if (process.geteuid?.() !== 0) return { command: (program, args) => [program, args], own: async () => {} };
  const setpriv = findProgram('setpriv') ?? findProgram('/usr/bin/setpriv');
  if (!setpriv) {
    throw new SetupError(
      'PostgreSQL does not run as root, and setpriv, which would start it as another user, is missing. ' +
        'Run stackd dev as an ordinary user, or install util-linux.',
    );
  }
  const capability = await traversalCapability();
  const dropPrivileges = [
    `--reuid=${NOBODY}`,
    `--regid=${NOBODY}`,
    '--clear-groups',
    '--no-new-privs',
    // Without this, access(2) disregards the capability, and initdb does not find its own programs.
    '--securebits=+no_setuid_fixup',
    `--inh-caps=+${capability}`,
    `--ambient-caps=+${capability}`,
  ];
  return {
    command: (program, args) => [setpriv, [...dropPrivileges, program, ...args]],
    own: (directory) => chown(directory, NOBODY, NOBODY),
  };
}

/** Prefers the narrower capability, which root lacks in Docker. */
async function traversalCapability(): Promise<string> {
  const granted = /^CapEff:\s*(\w+)/m.exec(await readFile('/proc/self/status', 'utf8'))?.[1] ?? '0';
  return BigInt(`0x${granted}`) & CAP_DAC_READ_SEARCH ? 'dac_read_search' : 'dac_override';
}
