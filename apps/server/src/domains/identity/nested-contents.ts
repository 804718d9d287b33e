import { gunzipSync } from 'node:zlib';
import { unzipSync } from 'fflate';
import { ProblemError } from '#contracts';

const MAX_EXPANDED_MIB = 512;
const MAX_DEPTH = 8;
const STORED = 0;
const DEFLATED = 8;

interface Budget {
  bytes: number;
}

/** The bytes themselves, then every member of the zip or gzip that they are, and so on inwards. */
export function nestedContents(bytes: Uint8Array): Iterable<Buffer> {
  return expand(bytes, { bytes: MAX_EXPANDED_MIB * 2 ** 20 }, 0);
}

function* expand(bytes: Uint8Array, budget: Budget, depth: number): Iterable<Buffer> {
  if (depth > MAX_DEPTH) throw tooLarge();
  const content = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  yield content;
  for (const member of membersOf(content, budget)) yield* expand(member, budget, depth + 1);
}

function membersOf(content: Buffer, budget: Budget): Uint8Array[] {
  const magic = content.toString('hex', 0, 4);
  try {
    if (magic === '504b0304') return unzip(content, budget);
    if (magic.startsWith('1f8b08')) return [gunzip(content, budget)];
  } catch (error) {
    if (error instanceof ProblemError) throw error;
    if ((error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE') throw tooLarge();
    // A file that only starts like an archive has no members.
  }
  return [];
}

function unzip(content: Buffer, budget: Budget): Uint8Array[] {
  const members = unzipSync(content, {
    filter: ({ size, originalSize, compression }) => {
      spend(budget, Math.max(size, originalSize));
      return compression === STORED || compression === DEFLATED;
    },
  });
  return Object.values(members);
}

function gunzip(content: Buffer, budget: Budget): Uint8Array {
  const member = gunzipSync(content, { maxOutputLength: budget.bytes + 1 });
  spend(budget, member.length);
  return member;
}

function spend(budget: Budget, bytes: number): void {
  budget.bytes -= bytes;
  if (budget.bytes < 0) throw tooLarge();
}

function tooLarge(): ProblemError {
  return new ProblemError(
    'too_large',
    `The archive expands to more than ${MAX_EXPANDED_MIB} MiB or nests more than ${MAX_DEPTH} deep, so it cannot be ` +
      'checked for identity tokens. Build large artifacts before the run, not while planning.',
  );
}
