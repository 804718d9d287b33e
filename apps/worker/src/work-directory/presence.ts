import { randomUUID } from 'node:crypto';
import { closeSync, constants, openSync } from 'node:fs';
import { mkdir, readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { makeNamedPipe, openIfRead } from '#engine';

/**
 * Each worker holds a named pipe open, and the kernel closes it however the worker ends. Unlike a process id, this
 * holds across containers and restarts; unlike a timestamp, it does not take a frozen worker for a dead one.
 */
export class Presence {
  private constructor(
    private readonly folder: string,
    readonly id: string,
    private readonly descriptor: number,
  ) {}

  static async open(folder: string): Promise<Presence> {
    const id = randomUUID();
    // Hidden until it is held, or another worker would clear it away.
    const draft = join(folder, `.${id}`);
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await makeNamedPipe(draft);
    const descriptor = openSync(draft, constants.O_RDONLY | constants.O_NONBLOCK);
    await rename(draft, join(folder, id));
    return new Presence(folder, id, descriptor);
  }

  isAlive(id: string): boolean {
    if (id === this.id) return true;
    const descriptor = openIfRead(join(this.folder, id));
    if (descriptor !== undefined) closeSync(descriptor);
    return descriptor !== undefined;
  }

  async removeDeadWorkers(): Promise<void> {
    const dead = (await readdir(this.folder)).filter((id) => !id.startsWith('.') && !this.isAlive(id));
    await Promise.all(dead.map((id) => rm(join(this.folder, id), { force: true })));
  }

  async close(): Promise<void> {
    closeSync(this.descriptor);
    await rm(join(this.folder, this.id), { force: true });
  }
}
