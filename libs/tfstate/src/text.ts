import { LosslessNumber, parse, stringify } from 'lossless-json';
import { z } from 'zod';
import type { State } from './state.js';

const Resource = z.object({
  module: z.string().optional(),
  mode: z.string(),
  type: z.string(),
  name: z.string(),
  provider: z.string().optional(),
  instances: z.array(
    z.looseObject({ index_key: z.union([z.string(), z.number()]).optional(), deposed: z.string().optional() }),
  ),
});

/** What every state has, in JSON as `JSON.parse` gives it. */
export const StateOutline = z.object({
  version: z.literal(4),
  serial: z.int32().min(0),
  lineage: z.string(),
  resources: z.array(Resource).default([]),
});

const Integer = z.instanceof(LosslessNumber).transform(Number).pipe(z.int());
const Header = z.object({ version: Integer.pipe(z.literal(4)), serial: Integer, lineage: z.string() });

/** Several times as fast as `parseState`, but it rounds large numbers and drops outputs: never write the result. */
export function skimState(text: string): State | undefined {
  try {
    return StateOutline.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** Keeps every field and number as it is. */
export function parseState(text: string): State {
  const state = parseCompleteState(text);
  if (!state) throw new Error('The state is not a complete state file of format 4. Restore an earlier version of it.');
  return state;
}

/** Engines write their state in place, so a reader can find it empty or half written. */
export function parseCompleteState(text: string): State | undefined {
  try {
    return stateOf(parse(text));
  } catch {
    return undefined;
  }
}

/** Throws unless the losslessly parsed JSON is a state. */
export function stateOf(json: unknown): State {
  return { ...(json as State), serial: Header.parse(json).serial };
}

export function writeState(state: State): string {
  return `${stringify(state, undefined, 2)}\n`;
}

export function withSerial(text: string, serial: number): string {
  return writeState({ ...parseState(text), serial });
}
