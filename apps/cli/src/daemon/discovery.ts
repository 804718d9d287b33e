import { defaultDataDirectory, layoutOf } from './dev/layout.js';
import { lockHolder } from './dev/lock.js';
import { readIfPresent } from './system/files.js';

export interface DaemonInfo {
  url: string;
  token: string;
  pid: number;
}

/** The `stackd dev` that runs on the data directory, if any. */
export async function findLocalDaemon(
  dataDirectory = process.env.STACKD_DATA_DIR || defaultDataDirectory(),
): Promise<{ url: string; token: string } | undefined> {
  const layout = layoutOf(dataDirectory);
  const text = await readIfPresent(layout.daemonInfo);
  if (text === undefined) return undefined;
  const { url, token, pid } = JSON.parse(text) as DaemonInfo;
  // A killed daemon leaves its file behind, and whoever has its port now must not be sent the token.
  return pid === (await lockHolder(layout.locks)) ? { url, token } : undefined;
}
