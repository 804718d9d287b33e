import type { Command } from 'commander';
import type { Define } from './define.js';

export function addIdentityCommands(_program: Command, _define: Define): void {}
