import { GitHostName } from '#contracts';
import { github } from './github.js';
import { gitlab } from './gitlab.js';
import type { Host } from './host.js';

export const HOSTS: Record<GitHostName, Host> = { github, gitlab };

export function hostOf({ host }: { host: string }): Host {
  return HOSTS[GitHostName.parse(host)];
}
