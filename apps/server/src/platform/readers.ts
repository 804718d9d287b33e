import { EVERY_STACK, parseReader, ProblemError } from '#contracts';

/** `elsewhere`: only other deployments of the stack may read it. */
export type ReadAccess = 'granted' | 'elsewhere' | 'not-granted';

/** Variable sets and stacks' published outputs each have a list of the stacks and deployments that may read them. */
export function readAccess(readers: readonly string[], name: { stack: string; deployment: string }): ReadAccess {
  const ofStack = readers.map(parseReader).filter(({ stack }) => stack === name.stack || stack === EVERY_STACK);
  if (ofStack.some(({ deployment = name.deployment }) => deployment === name.deployment)) return 'granted';
  return ofStack.length > 0 ? 'elsewhere' : 'not-granted';
}

export type ReaderChange = 'granted' | 'revoked';

export function changeReaders(readers: readonly string[], reader: string, change: ReaderChange): string[] {
  if (change === 'granted') return [...new Set([...readers, reader])].toSorted();
  // To report success here would leave someone believing that the stack is shut out.
  if (!readers.includes(reader)) {
    const { stack } = parseReader(reader);
    const related = readers.filter((each) => [stack, EVERY_STACK].includes(parseReader(each).stack));
    const why =
      related.length > 0 ? ` To shut it out, revoke ${related.map((each) => `"${each}"`).join(' and ')}.` : '';
    throw new ProblemError('not_found', `Nothing was granted to "${reader}".${why}`);
  }
  return readers.filter((each) => each !== reader);
}

/** Without that stack and its deployments. */
export function withoutStack(readers: readonly string[], stack: string): string[] {
  return readers.filter((reader) => parseReader(reader).stack !== stack);
}

export function withReaderRenamed(readers: readonly string[], from: string, to: string): string[] {
  return changeReaders(changeReaders(readers, from, 'revoked'), to, 'granted');
}
