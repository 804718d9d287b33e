import { existsSync, lstatSync, mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { printable } from '#printable';
import { indent, someOf } from '#report';
import { CommandError } from '../failure.js';
import { SCAFFOLD } from '../scaffold.js';
import type { Terminal } from '../terminal/terminal.js';

const STACK_FILE = /\.(tfcomponent|tfstack|tfdeploy)\.(hcl|json)$/;

export function init(terminal: Terminal, { dir = '.' }: { dir?: string }): void {
  const folder = path.resolve(dir);
  const conflicts = existsSync(folder) ? conflictingFiles(folder) : [];
  if (conflicts.length > 0) {
    throw new CommandError(
      `${folder} already has ${someOf(conflicts)}`,
      'Nothing was written. Name a new folder: a stack needs no init before a plan.',
    );
  }
  const files = Object.keys(SCAFFOLD);
  for (const [name, text] of Object.entries(SCAFFOLD)) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), text, { flag: 'wx' });
  }
  terminal.report({ folder, files }, [
    printable(`Wrote a stack to ${folder}:`),
    ...indent(files, 2),
    '',
    'Start "stackd dev" in another terminal, then run "stackd apply" in that folder.',
  ]);
}

/** A module's folder counts as a whole, since a file added to it would join the user's own module. */
function conflictingFiles(folder: string): string[] {
  if (!statSync(folder).isDirectory()) throw new CommandError(`${folder} is not a folder`, 'Nothing was written.');
  const found = (name: string): boolean => lstatSync(path.join(folder, name), { throwIfNoEntry: false }) !== undefined;
  const isFolder = statSync(path.join(folder, 'modules'), { throwIfNoEntry: false })?.isDirectory();
  const modules = isFolder
    ? Object.keys(SCAFFOLD)
        .map((name) => path.dirname(name))
        .filter((name) => name !== '.')
    : ['modules'];
  return [...readdirSync(folder).filter((name) => STACK_FILE.test(name)), ...modules.filter(found)];
}
