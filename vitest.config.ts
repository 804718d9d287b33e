import { availableParallelism } from 'node:os';
import path from 'node:path';
import { configDefaults, defineConfig, type TestProjectInlineConfiguration } from 'vitest/config';
import { LongestFirst } from './test/setup/longest-first.js';
import tsconfig from './tsconfig.json' with { type: 'json' };

// Vite would resolve `#name` by the package's "imports", to the last build instead of the source.
const alias = Object.entries(tsconfig.compilerOptions.paths).map(([find, [source = '']]) => ({
  find,
  replacement: path.join(import.meta.dirname, source),
}));

const endingIn = (suffix: string): string[] => [`{apps,libs}/*/test/**/*${suffix}`, `test/**/*${suffix}`];

function tier(name: string, options: TestProjectInlineConfiguration['test']): TestProjectInlineConfiguration {
  return {
    resolve: { alias },
    test: {
      name,
      globalSetup: `test/setup/${name}.ts`,
      // Loading the code takes longer than many files do, so they share their processes.
      isolate: false,
      // Optimising Prisma's WebAssembly costs a test file more than it saves.
      execArgv: ['--liftoff-only'],
      testTimeout: 120_000,
      hookTimeout: 120_000,
      expect: { poll: { timeout: 60_000 } },
      ...options,
    },
  };
}

export default defineConfig({
  test: {
    // More than the cores, to fill the time in which files wait for leases and restarts.
    maxWorkers: Math.min(availableParallelism() + 2, 8),
    sequence: { sequencer: LongestFirst },
    projects: [
      tier('unit', { include: endingIn('.test.ts'), exclude: [...configDefaults.exclude, '**/*.{db,e2e}.test.ts'] }),
      tier('db', { include: endingIn('.db.test.ts') }),
      tier('e2e', { include: endingIn('.e2e.test.ts') }),
    ],
  },
});
