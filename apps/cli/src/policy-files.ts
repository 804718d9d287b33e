import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { DATA_FILE, type PolicyFile, RULE_FILE } from '#contracts';
import { isUtf8Text, notUtf8 } from '#hcl';
import { CommandError } from './failure.js';

/** A request may have 2 MiB. */
const MAX_BYTES = 2 * 2 ** 20;

/** Without tests, which may call functions that only Conftest has. */
export function readModules(folder: string): PolicyFile[] {
  const files = readFiles(folder, (name) => RULE_FILE.test(name) && !name.endsWith('_test.rego'));
  if (files.length > 0) return files;
  throw new CommandError(`There is no .rego file in ${folder}`, 'Name the folder that holds the rules.');
}

export function readData(folderOrFile: string): PolicyFile[] {
  return readFiles(folderOrFile, (name) => DATA_FILE.test(name));
}

function readFiles(top: string, isWanted: (name: string) => boolean): PolicyFile[] {
  const stats = statSync(top, { throwIfNoEntry: false });
  if (!stats) throw new CommandError(`There is no ${top}`, 'Check the path.');
  const found = stats.isDirectory() ? [...filesUnder(top, '', [])] : [{ path: basename(top), file: top }];
  let bytes = 0;
  return found
    .filter(({ path }) => isWanted(path))
    .map(({ path, file }) => {
      if ((bytes += statSync(file).size) > MAX_BYTES)
        throw new CommandError(
          `With ${file}, the policy is over 2 MiB`,
          'If that is no data, name the data with --data.',
        );
      const content = readFileSync(file);
      if (!isUtf8Text(content)) throw new CommandError('Invalid encoding', notUtf8(file));
      return { path, text: content.toString() };
    });
}

/** Follows links, since a rule that is silently left out denies nothing. Hidden files and folders are other tools'. */
function* filesUnder(folder: string, prefix: string, above: string[]): Generator<{ path: string; file: string }> {
  const real = realpathSync(folder);
  if (above.includes(real)) return;
  for (const name of readdirSync(folder).filter((each) => !each.startsWith('.'))) {
    const file = join(folder, name);
    const stats = statSync(file);
    if (stats.isDirectory()) yield* filesUnder(file, `${prefix}${name}/`, [...above, real]);
    else if (stats.isFile()) yield { path: prefix + name, file };
  }
}
