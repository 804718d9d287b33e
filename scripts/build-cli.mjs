import path from 'node:path';
import { root } from './shell.mjs';

const compiled = path.join(root, 'dist/apps/cli/src');
const libs = path.join(root, 'dist/libs');
const bundled = path.join(root, 'dist/cli');

/** These start long-lived processes, which find their files by where they lie themselves. */
const LEFT_IN_PLACE = ['daemon/dev/dev.js', 'daemon/server.js', 'daemon/worker.js', 'daemon/doctor/doctor.js'];

/** Joins the client commands into a few files, since finding and reading hundreds is most of a command's start. */
export async function buildCli() {
  const { build } = await import('vite');
  await build({
    configFile: false,
    root,
    logLevel: 'warn',
    // `open` runs a script that lies beside it. `openpgp` is under the LGPL, so it must stay replaceable.
    ssr: { noExternal: true, external: ['open', 'openpgp'] },
    build: {
      ssr: path.join(compiled, 'cli.js'),
      outDir: bundled,
      target: 'node20',
      license: { fileName: 'licenses.md' },
      rolldownOptions: {
        external: LEFT_IN_PLACE.map((file) => path.join(compiled, file)),
        // A command then loads only what it uses of a lib, and not all that the lib's index names.
        treeshake: { moduleSideEffects: (id) => !id.startsWith(libs) },
        checks: { ineffectiveChunkOptimization: false },
        makeAbsoluteExternalsRelative: false,
        output: {
          chunkFileNames: '[name]-[hash].js',
          keepNames: true,
          paths: (id) => (path.isAbsolute(id) ? path.relative(bundled, id) : id),
        },
      },
    },
  });
}
