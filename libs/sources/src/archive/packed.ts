/** A .tar.gz, whole or in pieces. Each iteration starts at its beginning. */
export type Packed = Uint8Array | AsyncIterable<Uint8Array>;

export const PIECE_BYTES = 1024 * 1024;

export async function* piecesOf(packed: Packed): AsyncIterable<Uint8Array> {
  if (!(packed instanceof Uint8Array)) return yield* packed;
  for (let start = 0; start < packed.length; start += PIECE_BYTES) yield packed.subarray(start, start + PIECE_BYTES);
}
