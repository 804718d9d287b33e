import { ProblemError } from '#contracts';

const MIB = 1024 * 1024;

/** For an upload, and for each remote source. Folders and links count as files. */
export const ARCHIVE_LIMITS = { packedBytes: 100 * MIB, unpackedBytes: 256 * MIB, files: 50_000 } as const;

export interface FileSize {
  readonly path: string;
  readonly size: number;
}

export function tooLarge(limit: keyof typeof ARCHIVE_LIMITS, largest?: FileSize): ProblemError {
  const amounts = {
    packedBytes: `${ARCHIVE_LIMITS.packedBytes / MIB} MiB packed`,
    unpackedBytes: `${ARCHIVE_LIMITS.unpackedBytes / MIB} MiB unpacked`,
    files: `${ARCHIVE_LIMITS.files.toLocaleString('en-US')} files`,
  };
  const culprit = largest ? ` The largest so far is ${describeFile(largest)}.` : '';
  return new ProblemError(
    'too_large',
    `The files exceed the limit of ${amounts[limit]}.${culprit} To leave some out of an upload, list them in .terraformignore.`,
  );
}

export function describeFile({ path, size }: FileSize): string {
  return `${JSON.stringify(path)} (${size < MIB ? `${size} bytes` : `${Number((size / MIB).toFixed(1))} MiB`})`;
}

/** Adds up entries by their stated sizes, so that an excess is refused before it is read. */
export class SizeBudget {
  #files = 0;
  #bytes = 0;
  #largest?: FileSize;

  get largest(): FileSize | undefined {
    return this.#largest;
  }

  spend(size: number, path?: string): void {
    this.#files += 1;
    this.#bytes += size;
    if (path && size > (this.#largest?.size ?? 0)) this.#largest = { path, size };
    if (this.#files > ARCHIVE_LIMITS.files) throw tooLarge('files');
    if (this.#bytes > ARCHIVE_LIMITS.unpackedBytes) throw tooLarge('unpackedBytes', this.#largest);
  }
}
