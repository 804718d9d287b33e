import { existsSync, linkSync, lstatSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { provideChromium } from './chromium.mjs';
import { conda, install, isUpToDate, pinned } from './conda.mjs';
import { installFromDebian, unpackFromDebian } from './debian.mjs';
import { fail, onPath, root } from './shell.mjs';

const prefix = path.join(root, '.tools');
const isLinux = process.platform === 'linux';
const packages = pinned.filter((each) => isLinux || !/^(bubblewrap|passt)=/.test(each));

// A link lets several checkouts share one installation, which is then not this one's to replace.
const isShared = lstatSync(prefix, { throwIfNoEntry: false })?.isSymbolicLink();

if (!isShared && !isUpToDate(prefix, packages)) {
  if (!conda)
    fail('The tests get their tools from conda-forge. Put micromamba, mamba or conda on PATH, and try again.');
  install(prefix, packages, mirrorForOpenTofu);
}
provideChromium();
if (isLinux && !onPath('ip') && !['/usr/sbin/ip', '/sbin/ip'].some(existsSync)) {
  installFromDebian(
    'iproute2',
    'The tests need the `ip` program. Install it (on Debian: sudo apt-get install iproute2).',
  );
}
if (!onPath('tinyproxy')) {
  installFromDebian(
    'tinyproxy-bin',
    'The tests need tinyproxy. Install it (on Debian: sudo apt-get install tinyproxy-bin).',
  );
}
providePgBouncer();

function providePgBouncer() {
  const destination = path.join(prefix, 'bin/pgbouncer');
  if (existsSync(destination)) return;
  const folders = [...(process.env.PATH ?? '').split(path.delimiter), '/usr/sbin'];
  const installed = folders.map((folder) => path.resolve(folder, 'pgbouncer')).find(existsSync);
  if (installed) return symlinkSync(installed, destination);
  const advice = 'The tests need PgBouncer. Install it (on Debian: sudo apt-get install pgbouncer).';
  unpackFromDebian('pgbouncer', 'usr/sbin/pgbouncer', destination, advice);
}

/** OpenTofu looks under its own registry's name, and follows no symbolic link to a folder. */
function mirrorForOpenTofu() {
  const from = path.join(prefix, 'plugins', 'registry.terraform.io');
  const to = path.join(prefix, 'plugins', 'registry.opentofu.org');
  for (const entry of readdirSync(from, { recursive: true })) {
    if (lstatSync(path.join(from, entry)).isDirectory() || existsSync(path.join(to, entry))) continue;
    mkdirSync(path.dirname(path.join(to, entry)), { recursive: true });
    linkSync(path.join(from, entry), path.join(to, entry));
  }
}
