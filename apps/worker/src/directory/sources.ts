import { mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, sep } from 'node:path';
import type { Task } from '#contracts';
import { extractArchive } from '#sources';
import { removeTree } from '../files.js';
import type { JobDirectory } from './job-directory.js';

/** Deployment files hold the inputs of other deployments, which are none of a module's business. */
const DEPLOYMENT_FILE = /\.tfdeploy\.(hcl|json)$/;

export async function layOutSources(
  directory: JobDirectory,
  { sources, rootModule }: Task,
  archiveOf: (archiveId: string) => Promise<Uint8Array>,
): Promise<void> {
  await extractArchive(await archiveOf(sources.archiveId), directory.upload, (path) => DEPLOYMENT_FILE.test(path));
  // Whatever an upload has in this place would become part of the root module.
  await removeTree(directory.layout.root);

  for (const { directory: place } of rootModule.modules) directory.fromRoot(place);
  directory.layout.prepare(rootModule.modules);
  for (const { archiveId, directory: place } of rootModule.packages) {
    await extractArchive(await archiveOf(archiveId), directory.fromRoot(place));
  }
  for (const { path, text } of rootModule.files) {
    writeFileSync(await makeRoomFor(directory, directory.fromRoot(path)), text);
  }
}

/** Removes the file that is there, so that a link is replaced and not written through. */
export async function makeRoomFor(directory: JobDirectory, path: string): Promise<string> {
  mkdirSync(dirname(path), { recursive: true });
  if (!`${realpathSync.native(dirname(path))}${sep}`.startsWith(directory.sources + sep)) {
    throw new Error(`The path ${JSON.stringify(path)} leads out of the job's directory through a link.`);
  }
  await removeTree(path);
  return path;
}
