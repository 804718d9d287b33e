import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';

const SAMPLE_MS = 500;
const TICKS_PER_SECOND = 100;

/** Starts a program, and gives it with the first match of `ready` in its output. */
export async function startService(program, args, env, ready) {
  const child = spawn(program, args, { env, stdio: ['ignore', 'pipe', 'pipe'] });
  const ended = once(child, 'exit');
  const match = await new Promise((resolve, reject) => {
    collectOutput(child, (output) => ready.test(output) && resolve(ready.exec(output)));
    void ended.then(() => reject(new Error(`${program} did not start.`)));
  });
  return { pid: child.pid, match, stop: () => child.kill() && ended };
}

/** Runs a command to its end. It samples the memory of the command, `alongside`, and all that they started. */
export async function measure(program, args, { alongside = [], ...options }) {
  const before = cpuOf(process.pid).children;
  const start = performance.now();
  const child = spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  const output = collectOutput(child);
  let megabytes = 0;
  const sample = () => (megabytes = Math.max(megabytes, memoryOf([child.pid, ...alongside])));
  const sampler = setInterval(sample, SAMPLE_MS);
  const [status] = await once(child, 'close');
  const seconds = (performance.now() - start) / 1000;
  clearInterval(sampler);
  if (status !== 0) throw new Error(`${program} ${args.join(' ')} exited with ${status}:\n${output().slice(-4000)}`);
  return { seconds, megabytes, cpu: cpuOf(process.pid).children - before, output: output() };
}

/** The CPU seconds that a process has used, and those of its children that have ended. */
export function cpuOf(pid) {
  const fields = unlessGone(() => readFileSync(`/proc/${pid}/stat`, 'utf8'))?.split(') ')[1];
  const [user = 0, system = 0, childUser = 0, childSystem = 0] = fields?.split(' ').slice(11, 15).map(Number) ?? [];
  return { own: (user + system) / TICKS_PER_SECOND, children: (childUser + childSystem) / TICKS_PER_SECOND };
}

/** Of a process and all that it has started. */
export function cpuOfTree(root) {
  return treesOf([root])
    .map(cpuOf)
    .reduce((sum, { own, children }) => sum + own + children, 0);
}

export function childrenOf(pid) {
  return (unlessGone(() => readdirSync(`/proc/${pid}/task`)) ?? []).flatMap(
    (thread) => unlessGone(() => readFileSync(`/proc/${pid}/task/${thread}/children`, 'utf8'))?.match(/\d+/g) ?? [],
  );
}

/** The most that one process has ever had resident. */
export function peakOf(pid) {
  return megabytesIn(`/proc/${pid}/status`, 'VmHWM');
}

/** Starts `peakOf` afresh, from what is resident now. */
export function resetPeak(pid) {
  writeFileSync(`/proc/${pid}/clear_refs`, '5');
  return peakOf(pid);
}

function collectOutput(child, onMore) {
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => {
      output += text;
      onMore?.(output);
    });
  }
  return () => output;
}

/** Leaves out mapped files, which processes share. A proportional size would take too much CPU to sample. */
function memoryOf(roots) {
  return treesOf(roots).reduce((sum, pid) => sum + megabytesIn(`/proc/${pid}/status`, 'RssAnon'), 0);
}

function treesOf(roots) {
  return roots.flatMap((pid) => [pid, ...treesOf(childrenOf(pid))]);
}

function megabytesIn(file, field) {
  const [, kibibytes = 0] = unlessGone(() => readFileSync(file, 'utf8'))?.match(`${field}:\\s+(\\d+)`) ?? [];
  return (kibibytes * 1024) / 1e6;
}

function unlessGone(read) {
  try {
    return read();
  } catch {
    return undefined;
  }
}
