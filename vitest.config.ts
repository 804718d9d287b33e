import { availableParallelism } from 'node:os';
import path from 'node:path';
import { defineConfig } from 'vitest/config';
import tsconfig from './tsconfig.json' with { type: 'json' };

// Vite would resolve `#name` by the package's "imports", to the last build instead of the source.
const alias = Object.entries(tsconfig.compilerOptions.paths).map(([find, [source = '']]) => ({
  find,
  replacement: path.join(import.meta.dirname, source),
}));

export default defineConfig({
  resolve: { alias },
  test: {
    include: ['{apps,libs}/*/test/**/*.test.ts', 'test/**/*.test.ts'],
    globalSetup: 'test/support/global-setup.ts',
    // Most files run engines and databases of their own. One more than the cores fills the time in which others wait.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    // Optimising Prisma's WebAssembly costs a test file more than it saves.
    execArgv: ['--liftoff-only'],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000 } },
  },
});
