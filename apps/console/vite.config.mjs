import path from 'node:path';
import { defineConfig } from 'vite';
import tsconfig from '../../tsconfig.json' with { type: 'json' };

const repository = path.resolve(import.meta.dirname, '../..');

// Vite would resolve `#name` by the package's "imports", to the last build instead of the source.
const alias = Object.entries(tsconfig.compilerOptions.paths).map(([find, [source]]) => ({
  find,
  replacement: path.join(repository, source),
}));

export default defineConfig({
  resolve: { alias },
  build: {
    outDir: path.join(repository, 'dist/console'),
    emptyOutDir: true,
    // The content security policy allows no data: URLs.
    assetsInlineLimit: 0,
    license: { fileName: 'licenses.md' },
    chunkSizeWarningLimit: 700,
    reportCompressedSize: false,
    rolldownOptions: { checks: { moduleLevelDirective: false, pluginTimings: false } },
  },
  server: { proxy: { '/v1': process.env.STACKD_URL ?? 'http://127.0.0.1:7420' } },
});
