import { Readable } from 'node:stream';
import { StreamableFile } from '@nestjs/common';
import type { StoredArchive } from '../../domains/stacks/index.js';

/** Reads each chunk when the client is ready for it. The length lets a client tell an answer that broke off. */
export function archiveResponse(archive: StoredArchive): StreamableFile {
  const stream = Readable.from(archive, { objectMode: false });
  return new StreamableFile(stream, { type: 'application/gzip', length: archive.size });
}
