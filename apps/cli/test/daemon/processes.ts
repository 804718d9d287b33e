import { readdirSync, readFileSync } from 'node:fs';

function read(pid: number | string, name: string) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return '';
  }
}

/** The fields after the program's name: the state, then the parent. */
const statusOf = (pid: number | string) => read(pid, 'stat').split(') ').at(-1)!.split(' ');

/** A zombie does not count: some containers have nobody to reap it. */
export function isAlive(pid: number) {
  return !['', 'Z'].includes(statusOf(pid)[0]!);
}

export function childrenOf(parent: number) {
  return readdirSync('/proc')
    .filter((pid) => /^\d+$/.test(pid) && statusOf(pid)[1] === String(parent))
    .map((pid) => ({ pid: Number(pid), command: read(pid, 'cmdline'), environment: read(pid, 'environ') }));
}
