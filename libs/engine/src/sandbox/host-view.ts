import { existsSync, lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { CERTIFICATE_VARIABLES } from '../environment.js';
import { isWithin, type Mount } from './mounts.js';

/** On most systems these are links into /usr. */
const TOP_FOLDERS = ['/bin', '/sbin', '/lib', '/lib32', '/lib64'];

/** Not all of /etc or /etc/ssl: they hold private keys, which a worker that runs as root could read. */
const SYSTEM = [
  '/usr',
  ...['alternatives', 'ld.so.cache', 'localtime', 'passwd', 'group'].map(inEtc),
  ...['resolv.conf', 'hosts', 'nsswitch.conf'].map(inEtc),
  ...['ssl/certs', 'ssl/cert.pem', 'ssl/openssl.cnf', 'ca-certificates/extracted', 'crypto-policies'].map(inEtc),
  ...['pki/ca-trust', 'pki/tls/certs', 'pki/tls/cert.pem'].map(inEtc),
];

/** Where applications and their settings are kept within /usr. */
const NOT_SYSTEM = ['/usr/src', '/usr/local/etc'];

/** What every job sees of this machine. A hidden folder stays hidden within a visible one. */
export function hostView(exposed: readonly string[], hidden: readonly string[]): Mount[] {
  const certificates = CERTIFICATE_VARIABLES.flatMap((name) => process.env[name]?.split(':') ?? []);
  const present = [...TOP_FOLDERS, ...SYSTEM, ...certificates.filter((path) => path.startsWith('/'))].filter(
    existsSync,
  );
  const links = present.filter((path) => TOP_FOLDERS.includes(path) && lstatSync(path).isSymbolicLink());
  const visible = [...present.filter((path) => !links.includes(path)), ...exposed].map((path) => resolve(path));
  const secret = [...NOT_SYSTEM, ...hidden].filter(existsSync).map((path) => realpathSync(path));

  return [
    ...links.map((at): Mount => ({ kind: 'link', at, source: readlinkSync(at) })),
    ...visible.flatMap((at): Mount[] => {
      const source = realpathSync(at);
      const covered = secret.filter((path) => isWithin(source, path)).map((path) => join(at, relative(source, path)));
      return [{ kind: 'read', at, source }, ...covered.map((path): Mount => ({ kind: 'empty', at: path }))];
    }),
  ];
}

function inEtc(name: string): string {
  return join('/etc', name);
}
