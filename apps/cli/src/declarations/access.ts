import type { Command } from 'commander';
import type { Define } from './define.js';

export function addAccessCommands(_program: Command, _define: Define): void {}
