import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { engines } from '../support/tools.js';

const LOOK_EVERY_MS = 100;

/** The engines that are applying now. A state file's path names its component instance. */
export function applyingEngines() {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      const [program, command, ...flags] = readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0');
      if (command !== 'apply' || !engines.some(({ path }) => path === program)) return [];
      // A child that is being started looks like its engine, but shares its sandbox.
      const sandbox = readlinkSync(`/proc/${pid}/ns/pid`);
      return [{ pid: Number(pid), sandbox, state: flags.find((flag) => flag.startsWith('-state='))! }];
    } catch {
      return [];
    }
  });
}

export type Sighting = ReturnType<typeof applyingEngines>;

/** Keeps each distinct set of engines that were seen applying at one moment. */
export function watchEngines() {
  const sightings = new Map<string, Sighting>();
  const timer = setInterval(() => {
    const seen = applyingEngines();
    sightings.set(seen.map(({ pid }) => pid).join(), seen);
  }, LOOK_EVERY_MS);
  return () => {
    clearInterval(timer);
    return [...sightings.values()];
  };
}
