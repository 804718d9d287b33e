import { parse } from 'lossless-json';
import { type State, stateOf } from '#tfstate';

const DUMP_START = '{"@level":"info","@message":"Emergency state dump"';

/** An engine that can write its state to no file prints it instead, as one event. */
export function isStateDump(line: string): boolean {
  return line.startsWith(DUMP_START);
}

/** Undefined if the engine was killed while it printed. */
export function parseStateDump(line: string): State | undefined {
  try {
    return stateOf((parse(line) as { state: unknown }).state);
  } catch {
    return undefined;
  }
}
