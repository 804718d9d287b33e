import path from 'node:path';
import { startProcess } from '../../../../test/support/process.js';
import { startSmallDisk } from '../../../../test/support/small-disk.js';
import { tools } from '../../../../test/support/tools.js';
import { freePort } from '../../../cli/src/daemon/system/ports.js';

const START = `
  "$0/initdb" --pgdata="$1" --username=postgres --auth=trust --encoding=UTF8 --locale=C --no-sync &&
  exec "$0/postgres" -D "$1" -c listen_addresses=127.0.0.1 -c port="$2" -c unix_socket_directories=`;

/** A PostgreSQL whose whole cluster is on a disk that a test can fill. */
export async function startCrampedPostgres() {
  const disk = await startSmallDisk({ megabytes: 128 });
  const port = await freePort();
  // The disk's namespace makes everybody root, whom PostgreSQL refuses.
  const asUser = ['--map-user=1000', '--map-group=1000'];
  const args = [...asUser, 'sh', '-c', START, tools.postgresBin, path.join(disk.path, 'cluster'), String(port)];
  const postgres = startProcess('unshare', args, { through: disk.through });
  const url = `postgres://postgres@127.0.0.1:${port}/postgres?sslmode=disable`;
  await postgres.until(() => postgres.output().includes('ready to accept connections'));
  return {
    url,
    disk,
    async stop() {
      await postgres.kill();
      await disk.stop();
    },
  };
}
