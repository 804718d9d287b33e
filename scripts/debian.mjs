import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { fail, onPath, run } from './shell.mjs';

const INSTALL = ['install', '-qq', '--yes', '--no-install-recommends'];

/** For what conda-forge lacks. Only root can, and anyone else gets the advice. */
export function installFromDebian(name, advice) {
  prepare(name, advice);
  run('apt-get', [...INSTALL, name]);
}

/** For a daemon, whose package would start a service: this installs its libraries, and copies out only the program. */
export function unpackFromDebian(name, program, destination, advice) {
  prepare(name, advice);
  const wanted = execFileSync('apt-get', [...INSTALL, '--simulate', name], { encoding: 'utf8' });
  const libraries = wanted.match(/(?<=^Inst )lib\S+/gm);
  if (libraries) run('apt-get', [...INSTALL, ...libraries]);
  const cwd = mkdtempSync(path.join(tmpdir(), `${name}-`));
  execFileSync('apt-get', ['download', '-qq', name], { cwd });
  execFileSync('dpkg-deb', ['--extract', readdirSync(cwd)[0], 'files'], { cwd });
  copyFileSync(path.join(cwd, 'files', program), destination);
  rmSync(cwd, { recursive: true });
}

function prepare(name, advice) {
  if (process.getuid?.() !== 0 || !onPath('apt-get')) fail(advice);
  console.log(`Installing Debian's ${name}, for the tests.`);
  process.env.DEBIAN_FRONTEND = 'noninteractive';
  run('apt-get', ['update', '-qq']);
}
