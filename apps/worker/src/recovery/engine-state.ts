import type { StateUpload } from '#contracts';
import { type EngineLayout, parseCompleteState, type State, unwrapState, writeState } from '#engine';
import { readJobFile } from '../directory/job-file.js';

export type StateFiles = Pick<EngineLayout, 'stateFile' | 'erroredStateFile'>;
export type StateVersion = Pick<State, 'lineage' | 'serial'>;

export function versionOf(state: State | undefined): StateVersion | undefined {
  return state && { lineage: state.lineage, serial: state.serial };
}

/** The engine's state, if it is complete and carries on from `known`. */
export async function readLaterState(files: StateFiles, known: StateVersion | undefined): Promise<State | undefined> {
  const state = await readComplete(files.stateFile);
  const continues = state && (!known || (state.lineage === known.lineage && state.serial > known.serial));
  return continues ? state : undefined;
}

/** As `readLaterState`, once the engine has ended. */
export async function readFinalState(files: StateFiles, known: StateVersion | undefined): Promise<State | undefined> {
  const later = await readLaterState(files, known);
  const errored = await readComplete(files.erroredStateFile);
  if (!errored) return later;
  // The engine could not save this one, so it may not have numbered it either.
  const previous = later ?? known;
  return previous ? { ...errored, lineage: previous.lineage, serial: previous.serial + 1 } : errored;
}

export function uploadOf(wrapped: State): StateUpload {
  const { plain, inputs } = unwrapState(wrapped);
  return { state: writeState(plain), inputs };
}

async function readComplete(file: string): Promise<State | undefined> {
  return parseCompleteState((await readJobFile(file))?.toString() ?? '');
}
