import { appendFileSync, writeFileSync } from 'node:fs';
import type { StateUpload } from '#contracts';
import { type EngineLayout, unwrapState } from '#engine';
import { parseCompleteState, type State, writeState } from '#tfstate';
import type { JobDirectory } from '../job-directory/job-directory.js';
import { FileTooLarge, readJobFile } from '../job-directory/job-file.js';
import { clearPath } from '../job-directory/sources.js';

export type StateFiles = Pick<EngineLayout, 'stateFile' | 'erroredStateFile'>;
export type StateVersion = Pick<State, 'lineage' | 'serial'>;

export function versionOf(state: State | undefined): StateVersion | undefined {
  return state && { lineage: state.lineage, serial: state.serial };
}

/**
 * An engine that cannot create one of these files, as on a full disk, takes the state for saved and says nothing. This
 * also removes an `errored.tfstate` that the plan left, which would win over the real state.
 */
export async function createStateFiles(directory: JobDirectory): Promise<void> {
  const { stateFile, erroredStateFile } = directory.layout;
  appendFileSync(stateFile, '', { mode: 0o600 });
  writeFileSync(await clearPath(directory, erroredStateFile), '', { mode: 0o600 });
}

/** The engine's state, if it is complete and carries on from `known`. */
export function readLaterState(files: StateFiles, known: StateVersion | undefined): State | undefined {
  const state = readComplete(files.stateFile);
  const continues = state && (!known || (state.lineage === known.lineage && state.serial > known.serial));
  return continues ? state : undefined;
}

/** As `readLaterState`, once the engine has ended. */
export function readFinalState(files: StateFiles, known: StateVersion | undefined): State | undefined {
  const later = readLaterState(files, known);
  const errored = readComplete(files.erroredStateFile);
  return errored ? numberedAfter(later ?? known, errored) : later;
}

/** For a state that the engine could not save, and so may not have numbered either. */
export function numberedAfter(previous: StateVersion | undefined, state: State): State {
  if (!previous) return state;
  // Its own serial counts too: after a crash, the server may hold a later checkpoint than `previous`.
  return { ...state, lineage: previous.lineage, serial: Math.max(state.serial, previous.serial + 1) };
}

export function uploadOf(wrapped: State): StateUpload {
  const { plain, inputs } = unwrapState(wrapped);
  return { state: writeState(plain), inputs };
}

/** A file that is too large is skipped, so that the other file or an earlier state can still be used. */
function readComplete(file: string): State | undefined {
  try {
    return parseCompleteState(readJobFile(file)?.toString() ?? '');
  } catch (error) {
    if (error instanceof FileTooLarge) return undefined;
    throw error;
  }
}
