import { EVERY_STACK, ProblemError } from '#contracts';

/** Variable sets and stacks' published outputs each have a list of the stacks that may read them. */
export function isReader(readers: readonly string[], stack: string): boolean {
  return readers.includes(stack) || readers.includes(EVERY_STACK);
}

export type ReaderChange = 'granted' | 'revoked';

export function changeReaders(readers: readonly string[], reader: string, change: ReaderChange): string[] {
  if (change === 'granted') return [...new Set([...readers, reader])].toSorted();
  // To report success here would leave someone believing that the stack is shut out.
  if (!readers.includes(reader)) {
    const why = readers.includes(EVERY_STACK) ? ` It reads as every stack does: revoke "${EVERY_STACK}".` : '';
    throw new ProblemError('not_found', `Nothing was granted to "${reader}".${why}`);
  }
  return readers.filter((each) => each !== reader);
}
