import { chmod, mkdir, mkdtemp, symlink } from 'node:fs/promises';
import path from 'node:path';
import { build } from 'vite';
import type { TestProject } from 'vitest/node';
import { tools } from '../support/tools.js';
import { createPostgres } from './postgres.js';
import { makeRunFolder, removeFolders } from './run-folder.js';

declare module 'vitest' {
  interface ProvidedContext {
    /** The main script of the bundled build. */
    bundledProgram: string;
    /** A stopped PostgreSQL without databases. Copying it takes a tenth of the time of `initdb`. */
    emptyPostgres: { directory: string; password: string };
  }
}

const repository = path.resolve(import.meta.dirname, '../..');

/** The first runs a script that lies beside it. No daemon loads the second. */
const LEFT_IN_PLACE = ['open', 'openpgp'];
/** Libraries ask for these only if a feature needs them. */
const NOT_INSTALLED = [
  'pg-native',
  '@fastify/view',
  /^class-/,
  /^@nestjs\/(microservices|websockets|platform-express)/,
];

export default async function setup(project: TestProject) {
  const folder = await makeRunFolder(project);
  const [bundle, { stored, running }] = await Promise.all([bundleBuild(), createPostgres(folder)]);
  await running.stop();
  project.provide('bundledProgram', path.join(bundle, 'main.js'));
  project.provide('emptyPostgres', stored);
  project.config.env.PATH = `${await linkSandboxPrograms(folder)}${path.delimiter}${process.env.PATH}`;
  return () => removeFolders(folder, bundle);
}

/** Workers look for bubblewrap and pasta on PATH. These get a folder of their own, with no engine in it. */
async function linkSandboxPrograms(folder: string) {
  const programs = path.join(folder, 'bin');
  await mkdir(programs);
  for (const program of [tools.bwrap, tools.pasta]) await symlink(program, path.join(programs, path.basename(program)));
  return programs;
}

/**
 * The tests start well over a hundred servers and workers, and these load in a third of the time from a few files.
 * The tests of packaging, of the Compose file and of `stackd dev` run the build as it is.
 */
async function bundleBuild() {
  // Within the repository, where the bundle finds the package's files and the libraries that it leaves out.
  const cache = path.join(repository, 'node_modules/.cache');
  await mkdir(cache, { recursive: true });
  const outDir = await mkdtemp(path.join(cache, 'stackd-'));
  await chmod(outDir, 0o755);
  const compiled = path.join(repository, 'dist/apps/cli/src');
  await build({
    configFile: false,
    root: repository,
    logLevel: 'error',
    ssr: { noExternal: true },
    build: {
      ssr: true,
      outDir,
      target: 'node20',
      rolldownOptions: {
        input: [path.join(compiled, 'main.js'), path.join(compiled, 'daemon/dev/worker-child.js')],
        external: [...LEFT_IN_PLACE, ...NOT_INSTALLED],
        // Node would parse each file twice to find its format, since no package.json lies beside them.
        output: { chunkFileNames: '[name]-[hash].mjs', keepNames: true, comments: false },
      },
    },
  });
  return outDir;
}
