import { chmodSync, existsSync } from 'node:fs';
import path from 'node:path';
import { buildCli } from './build-cli.mjs';
import { buildConsole } from './build-console.mjs';
import { root, run } from './shell.mjs';

const nest = path.join(root, 'node_modules/.bin/nest');

// Under `npm install --global .`, npm would otherwise take these commands to be global too.
const here = ['--global=false', '--prefix', root];
if (!existsSync(nest))
  run('npm', ['ci', ...here, '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error']);
run('npm', ['run', ...here, '--silent', 'generate']);
run(nest, ['build']);
run(path.join(root, 'node_modules/.bin/tsc'), ['--project', 'libs/client']);
await buildCli();
await buildConsole();
chmodSync(path.join(root, 'dist/apps/cli/src/main.js'), 0o755);
