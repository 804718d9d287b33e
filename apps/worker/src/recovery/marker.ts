import { renameSync } from 'node:fs';
import { readFile, unlink, writeFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { CompactEncrypt, importJWK } from 'jose';
import { z } from 'zod';
import { type Recovery, SEALING, type StateUpload } from '#contracts';
import { unlessMissing } from '../files.js';
import type { JobDirectory } from '../job-directory/job-directory.js';
import type { JobApi } from '../server/job-api.js';
import { readFinalState, type StateVersion, uploadOf } from './engine-state.js';
import type { StateSpool } from './state-spool.js';

/** A file that exists in a job's directory while the state there may be newer than the server's. */
const Marker = z.object({
  jobId: z.string(),
  /** Sealed. */
  credential: z.string(),
  sealingKey: z.record(z.string(), z.string()),
  /** The state that the apply started from. */
  start: z.object({ lineage: z.string(), serial: z.number() }).optional(),
  /** Relative to the job's directory. */
  stateFile: z.string(),
  erroredStateFile: z.string(),
});
export type Marker = z.infer<typeof Marker>;

export function markerFileIn(directory: string): string {
  return join(directory, 'unfinished-apply.json');
}

export async function writeMarker(
  { path, layout }: JobDirectory,
  api: JobApi,
  sealingKey: Marker['sealingKey'],
  start: StateVersion | undefined,
): Promise<Marker> {
  const marker = {
    jobId: api.jobId,
    credential: await seal(api.credential.reveal(), sealingKey),
    sealingKey,
    start,
    stateFile: relative(path, layout.stateFile),
    erroredStateFile: relative(path, layout.erroredStateFile),
  };
  const file = markerFileIn(path);
  await writeFile(`${file}.draft`, JSON.stringify(marker), { mode: 0o600, flush: true });
  renameSync(`${file}.draft`, file);
  return marker;
}

export function removeMarker(directory: string): Promise<void> {
  return unlessMissing(unlink(markerFileIn(directory)));
}

/** Spools a report that an apply has ended, with the state that it did not deliver. */
export async function recoverState(directory: string, spool: StateSpool): Promise<void> {
  const text = await unlessMissing(readFile(markerFileIn(directory), 'utf8'));
  if (text === undefined) return;
  const marker = Marker.parse(JSON.parse(text));
  const files = {
    stateFile: join(directory, marker.stateFile),
    erroredStateFile: join(directory, marker.erroredStateFile),
  };
  const state = readFinalState(files, marker.start);
  await spool.keep(await recoveryOf(marker, state && uploadOf(state)));
  await removeMarker(directory);
}

export async function recoveryOf({ jobId, credential, sealingKey }: Marker, upload?: StateUpload): Promise<Recovery> {
  return { jobId, credential, upload: upload && (await seal(JSON.stringify(upload), sealingKey)) };
}

async function seal(text: string, publicJwk: Record<string, string>): Promise<string> {
  const key = await importJWK(publicJwk, SEALING.alg);
  return new CompactEncrypt(Buffer.from(text)).setProtectedHeader(SEALING).encrypt(key);
}
