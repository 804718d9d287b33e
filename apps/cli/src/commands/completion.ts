import type { Command } from 'commander';
import { commandsUnder } from '../completion/command-tree.js';
import * as scripts from '../completion/scripts.js';
import type { Terminal } from '../terminal/terminal.js';

export function completionOf(program: Command): (terminal: Terminal, options: { shell: keyof typeof scripts }) => void {
  return (terminal, { shell }) => {
    const script = scripts[shell](commandsUnder(program));
    if (terminal.json) terminal.printJson({ shell, script });
    else terminal.printData(script);
  };
}
