import type { Command } from 'commander';
import type { Define } from './define.js';

export function addWorkerCommands(program: Command, define: Define): void {
  define(program, 'workers', 'List the workers', async () => (await import('../commands/workers.js')).listWorkers);
}
