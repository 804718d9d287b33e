import { ProblemError } from '#contracts';

const MIB = 1024 * 1024;

/** For an upload, and for each remote source. Folders and links count as files. */
export const ARCHIVE_LIMITS = { packedBytes: 100 * MIB, unpackedBytes: 256 * MIB, files: 50_000 } as const;

export function tooLarge(limit: keyof typeof ARCHIVE_LIMITS): ProblemError {
  const amounts = {
    packedBytes: `${ARCHIVE_LIMITS.packedBytes / MIB} MiB packed`,
    unpackedBytes: `${ARCHIVE_LIMITS.unpackedBytes / MIB} MiB unpacked`,
    files: `${ARCHIVE_LIMITS.files.toLocaleString('en-US')} files`,
  };
  return new ProblemError(
    'too_large',
    `The files exceed the limit of ${amounts[limit]}. To leave some out of an upload, list them in .terraformignore.`,
  );
}

/** Adds up entries by their stated sizes, so that an excess is refused before it is read. */
export class Allowance {
  #files = 0;
  #bytes = 0;

  spend(bytes: number): void {
    this.#files += 1;
    this.#bytes += bytes;
    if (this.#files > ARCHIVE_LIMITS.files) throw tooLarge('files');
    if (this.#bytes > ARCHIVE_LIMITS.unpackedBytes) throw tooLarge('unpackedBytes');
  }
}
