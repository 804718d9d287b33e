import { createCipheriv, createDecipheriv, createHash, randomBytes, randomUUID } from 'node:crypto';
import { open, unlink, type FileHandle } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { ProblemError } from '#contracts';
import { type Packed, PIECE_BYTES, piecesOf } from './packed.js';

const CIPHER = 'aes-256-ctr';

/**
 * Holds an archive while it waits for its turn. A large one goes to a temporary file that has no name, under a key
 * that only this object has, so not even a crash leaves anything readable.
 */
export class Spool implements AsyncIterable<Uint8Array>, AsyncDisposable {
  readonly #key = randomBytes(32);
  readonly #iv = randomBytes(16);
  readonly #cipher = createCipheriv(CIPHER, this.#key, this.#iv);
  readonly #hash = createHash('sha256');
  #inMemory: Uint8Array[] = [];
  #file?: FileHandle;
  #size = 0;
  #bytesInFile = 0;
  #isDisposed = false;

  /** Throws an `unavailable` ProblemError if the temporary file cannot be written. */
  static async of(content: Packed, maxBytesInMemory = 64 * 1024): Promise<Spool> {
    const spool = new Spool();
    try {
      for await (const piece of piecesOf(content)) {
        spool.#add(piece);
        if (spool.#size - spool.#bytesInFile > maxBytesInMemory) await spool.#flush();
      }
      if (spool.#file) await spool.#flush();
      return spool;
    } catch (error) {
      await spool[Symbol.asyncDispose]();
      throw error;
    }
  }

  get size(): number {
    return this.#size;
  }

  get sha256(): string {
    return this.#hash.copy().digest('hex');
  }

  async *[Symbol.asyncIterator](): AsyncIterator<Uint8Array> {
    if (!this.#file) return yield Buffer.concat(this.#inMemory);
    const decipher = createDecipheriv(CIPHER, this.#key, this.#iv);
    const buffer = Buffer.alloc(PIECE_BYTES);
    for (let position = 0; position < this.#size;) {
      if (this.#isDisposed) throw new ProblemError('invalid_request', 'The upload was abandoned.');
      const { bytesRead } = await this.#file.read({ buffer, position });
      position += bytesRead;
      yield decipher.update(buffer.subarray(0, bytesRead));
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#isDisposed = true;
    await this.#file?.close();
  }

  #add(piece: Uint8Array): void {
    this.#hash.update(piece);
    this.#inMemory.push(piece);
    this.#size += piece.length;
  }

  async #flush(): Promise<void> {
    try {
      if (!this.#file) {
        const name = path.join(tmpdir(), `stackd-spool-${randomUUID()}`);
        this.#file = await open(name, 'wx+', 0o600);
        await unlink(name);
      }
      await this.#file.appendFile(this.#cipher.update(Buffer.concat(this.#inMemory)));
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      throw new ProblemError('unavailable', `The server cannot write to its temporary folder, TMPDIR (${code}).`);
    }
    this.#inMemory = [];
    this.#bytesInFile = this.#size;
  }
}
