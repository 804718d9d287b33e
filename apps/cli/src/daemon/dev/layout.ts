import { homedir } from 'node:os';
import path from 'node:path';

const ENTRIES = {
  locks: 'locks',
  secrets: 'secrets.json',
  /** Tells the CLI where the running daemon is. */
  daemonInfo: 'daemon.json',
  database: 'database',
  /** Programs that stackd installed. */
  programs: 'programs',
  worker: 'worker',
  jobs: 'jobs',
};

export type Layout = Record<keyof typeof ENTRIES | 'root', string>;

export function defaultDataDirectory(): string {
  return path.join(process.env.XDG_DATA_HOME || path.join(homedir(), '.local', 'share'), 'stackd');
}

/** The absolute paths of what `stackd dev` keeps in its data directory. */
export function layoutOf(dataDirectory: string): Layout {
  const entries = Object.entries({ ...ENTRIES, root: '.' });
  return Object.fromEntries(entries.map(([key, name]) => [key, path.resolve(dataDirectory, name)])) as Layout;
}
