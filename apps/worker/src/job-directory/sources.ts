import { mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, sep } from 'node:path';
import type { RootModule } from '#contracts';
import { extractArchive } from '#sources';
import { removeTree } from '../files.js';
import type { JobDirectory } from './job-directory.js';

/** Deployment files hold the inputs of other deployments, which modules must not read. */
const DEPLOYMENT_FILE = /\.tfdeploy\.(hcl|json)$/;

export function unpackUpload({ upload }: JobDirectory, archive: Uint8Array): Promise<void> {
  return extractArchive(archive, upload, (path) => DEPLOYMENT_FILE.test(path));
}

export async function layOutRootModule(
  directory: JobDirectory,
  rootModule: RootModule,
  archiveOf: (archiveId: string) => Promise<Uint8Array>,
): Promise<void> {
  // Whatever an upload has in this place would become part of the root module.
  await removeTree(directory.layout.root);

  for (const { directory: place } of rootModule.modules) directory.fromRoot(place);
  directory.layout.prepare(rootModule.modules);
  for (const { archiveId, directory: place } of rootModule.packages) {
    await extractArchive(await archiveOf(archiveId), directory.fromRoot(place));
  }
  for (const { path, text } of rootModule.files) {
    writeFileSync(await clearPath(directory, directory.fromRoot(path)), text);
  }
}

/** Whether the root module brings its own version of some file of the upload. */
export function patchesUpload(directory: JobDirectory, { files, packages }: RootModule): boolean {
  const places = [...files.map(({ path }) => path), ...packages.map((each) => each.directory)];
  return places.some((place) => !directory.fromRoot(place).startsWith(directory.layout.root + sep));
}

/** Removes the file that is there, so that a link is replaced and not written through. */
export async function clearPath(directory: JobDirectory, path: string): Promise<string> {
  mkdirSync(dirname(path), { recursive: true });
  if (!`${realpathSync.native(dirname(path))}${sep}`.startsWith(directory.sources + sep)) {
    throw new Error(`The path ${JSON.stringify(path)} leads out of the job's directory through a link.`);
  }
  await removeTree(path);
  return path;
}
