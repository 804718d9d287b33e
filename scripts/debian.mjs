import { fail, onPath, run } from './shell.mjs';

/** For what conda-forge lacks. Only root can, and anyone else gets the advice. */
export function installFromDebian(name, advice) {
  if (process.getuid?.() !== 0 || !onPath('apt-get')) fail(advice);
  console.log(`Installing Debian's ${name} package, for the tests.`);
  process.env.DEBIAN_FRONTEND = 'noninteractive';
  run('apt-get', ['update', '-qq']);
  run('apt-get', ['install', '-qq', '--yes', '--no-install-recommends', name]);
}
