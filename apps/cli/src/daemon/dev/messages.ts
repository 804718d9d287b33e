import { existsSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import colors from 'picocolors';
import type { InstalledEngine } from '#engine';
import { shellWord } from '#printable';
import { titleOf } from '../engines.js';
import { defaultDataDirectory, type Layout } from './layout.js';

/** Relative to this file's place in `dist`. */
const QUICK_START = fileURLToPath(new URL('../../../../../../examples/quickstart', import.meta.url));

export function say(message: string): void {
  console.log(message);
}

export function sayReady(daemon: { url: string; engines: InstalledEngine[]; layout: Layout; postgres: number }): void {
  const { url, engines, layout, postgres } = daemon;
  const { bold, dim } = colors.createColors(Boolean(process.stdout.isTTY) && colors.isColorSupported);
  const example = existsSync('examples/quickstart') ? 'examples/quickstart' : QUICK_START;
  const isDefault = layout.root === path.resolve(defaultDataDirectory());
  const lines = [
    '',
    `stackd is ready at ${bold(url)}`,
    '',
    ...engines.map((engine) => `  Engine  ${titleOf(engine)} ${dim(`(${engine.path})`)}`),
    `  Console ${url}`,
    `  Data    ${layout.root} ${dim(`(PostgreSQL ${postgres})`)}`,
    `  API     ${url}/openapi.json ${dim(`(the token is in ${path.basename(layout.daemonInfo)})`)}`,
    '',
    'Try it in another terminal:',
    '',
    ...(isDefault ? [] : [`  export STACKD_DATA_DIR=${shellWord(layout.root)}`]),
    `  stackd apply ${shellWord(example)}`,
    '',
  ];
  say(lines.join('\n'));
}
