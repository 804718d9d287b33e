import { spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';

const prisma = createRequire(import.meta.url).resolve('prisma/build/index.js');

// Prisma downloads its schema engine unless it is told of one, though generating a client never runs it.
const env = { ...process.env, PRISMA_SCHEMA_ENGINE_BINARY: process.execPath, CHECKPOINT_DISABLE: '1' };
const { status } = spawnSync(process.execPath, [prisma, 'generate', '--no-hints'], {
  env,
  stdio: ['ignore', 'ignore', 'inherit'],
});
process.exitCode = status ?? 1;
