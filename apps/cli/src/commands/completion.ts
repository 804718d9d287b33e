import type { Command } from '@commander-js/extra-typings';
import { commandsUnder } from '../completion/command-tree.js';
import { bash, fish, zsh } from '../completion/scripts.js';
import type { Terminal } from '../terminal/terminal.js';

const SCRIPTS = { bash, zsh, fish };

export function completionOf(program: Command): (terminal: Terminal, options: { shell: keyof typeof SCRIPTS }) => void {
  return (terminal, { shell }) => {
    const script = SCRIPTS[shell](commandsUnder(program));
    if (terminal.json) terminal.printJson({ shell, script });
    else terminal.printData(script);
  };
}
