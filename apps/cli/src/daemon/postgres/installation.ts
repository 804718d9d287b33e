import { readdir, realpath } from 'node:fs/promises';
import path from 'node:path';
import { findProgram, searchPath } from '#engine';
import { messageWithCauses } from '../../message-with-causes.js';
import { SetupError } from '../setup-error.js';
import { findConda, installFromCondaForge, isInstalled } from '../system/conda.js';
import { run } from '../system/processes.js';

const OLDEST_MAJOR = 14;
const INSTALLED_MAJOR = 18;

/** Debian and Homebrew keep the server's programs off PATH, in a folder for each major version. */
const SYSTEM_FOLDERS = ['/usr/lib/postgresql', '/opt/homebrew/opt', '/usr/local/opt', '/home/linuxbrew/.linuxbrew/opt'];

export interface Installation {
  bin: string;
  major: number;
}

export interface PostgresSearch {
  /** The value of --postgres-bin. */
  given?: string;
  /** The major version of an existing cluster, which no other can open. */
  major?: number;
  /** Where to install PostgreSQL if there is none. */
  programs: string;
  say(message: string): void;
}

export async function findPostgres(search: PostgresSearch, systemFolders = SYSTEM_FOLDERS): Promise<Installation> {
  if (search.given !== undefined) return checkGiven(search.given, search.major);
  const major = search.major ?? INSTALLED_MAJOR;
  const prefix = path.join(search.programs, `postgresql-${major}`);
  const own = { bin: path.join(prefix, 'bin'), major };
  if (isInstalled(prefix)) return own;
  for (const folder of [...searchPath(), ...(await versionedFolders(systemFolders))]) {
    const found = await installationIn(folder);
    if (found && fits(found, search.major)) return found;
  }
  const conda = findConda();
  if (!conda) throw new SetupError(`PostgreSQL is not installed\n${howToInstall(search.major)}`);
  search.say(`Installing PostgreSQL ${major} from conda-forge into ${prefix}. This happens once.`);
  await installFromCondaForge(conda, prefix, [`postgresql=${major}`]).catch((cause: unknown) => {
    throw new SetupError(`Installing PostgreSQL failed\n${messageWithCauses(cause)}\n${howToInstall(search.major)}`);
  });
  return own;
}

async function checkGiven(folder: string, major: number | undefined): Promise<Installation> {
  const found = await installationIn(path.resolve(folder));
  if (found && fits(found, major)) return found;
  const content = found ? `PostgreSQL ${found.major}` : 'no working "postgres" and "initdb"';
  throw new SetupError(
    `--postgres-bin (STACKD_POSTGRES_BIN): ${folder} holds ${content}. Name the bin folder of ${wanted(major)}.`,
  );
}

function fits(found: Installation, major: number | undefined): boolean {
  return major === undefined ? found.major >= OLDEST_MAJOR : found.major === major;
}

/** The newest first. */
async function versionedFolders(parents: string[]): Promise<string[]> {
  const folders = parents.map(async (parent) => {
    const names = await readdir(parent).catch(() => []);
    const versions = names.filter((name) => /^(postgresql@)?\d+$/.test(name));
    return versions.toSorted().map((name) => path.join(parent, name, 'bin'));
  });
  return (await Promise.all(folders)).flatMap((each) => each.toReversed());
}

async function installationIn(folder: string): Promise<Installation | undefined> {
  const linked = findProgram(path.join(folder, 'postgres'));
  if (!linked) return undefined;
  const postgres = await realpath(linked);
  const bin = path.dirname(postgres);
  const { stdout } = await run(postgres, ['--version'], { env: {} }).catch(() => ({ stdout: '' }));
  const major = /\(PostgreSQL\) (\d+)/.exec(stdout)?.[1];
  return major && findProgram(path.join(bin, 'initdb')) ? { bin, major: Number(major) } : undefined;
}

function wanted(major: number | undefined): string {
  return major
    ? `PostgreSQL ${major}, which made this data directory's database`
    : `PostgreSQL ${OLDEST_MAJOR} or later`;
}

function howToInstall(major: number | undefined): string {
  return [
    `stackd dev runs a private database, and needs the programs of ${wanted(major)}. Install them:`,
    `  Debian, Ubuntu  sudo apt install postgresql${major ? `-${major}` : ''}`,
    '  Fedora          sudo dnf install postgresql-server',
    `  macOS           brew install postgresql@${major ?? INSTALLED_MAJOR}`,
    'Or name their folder with --postgres-bin, or put micromamba, mamba or conda on PATH for stackd to install them.',
  ].join('\n');
}
