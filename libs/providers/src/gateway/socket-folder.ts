import { lstatSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';

/** Leaves room for this folder's name and a provider's name for its socket. */
const MAX_PARENT_BYTES = 64;

/** One job's sockets. They cannot lie in its directory, since a socket's path must fit in about 100 bytes. */
export class SocketFolder implements Disposable {
  readonly path = mkdtempSync(path.join(Buffer.byteLength(tmpdir()) > MAX_PARENT_BYTES ? '/tmp' : tmpdir(), 'stackd-'));
  /** The only part that the job's programs see. */
  readonly shared = path.join(this.path, 's');
  #taken = 0;

  constructor() {
    mkdirSync(this.shared);
  }

  /**
   * Moves a provider's socket out of the job's reach, and gives its new path. The job could otherwise swap it for a
   * link, and have the worker carry its calls to another job's provider.
   */
  take(socket: string): string {
    const taken = path.join(this.path, String(this.#taken++));
    renameSync(path.join(this.shared, path.basename(socket)), taken);
    if (!lstatSync(taken).isSocket()) throw new Error(`${socket} is not a socket.`);
    return taken;
  }

  [Symbol.dispose](): void {
    rmSync(this.path, { recursive: true, force: true });
  }
}
