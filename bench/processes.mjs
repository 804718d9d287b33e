import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';

const SAMPLE_MS = 500;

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

/** Runs a command to its end. If `weighed`, it samples the memory of the command, `alongside`, and all that they started. */
export async function measure(program, args, { weighed, alongside = [], ...options }) {
  const start = performance.now();
  const child = spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  const output = collectOutput(child);
  let megabytes = 0;
  const sample = () => (megabytes = Math.max(megabytes, memoryOf([child.pid, ...alongside])));
  const sampler = weighed ? setInterval(sample, SAMPLE_MS) : undefined;
  const [status] = await once(child, 'close');
  const seconds = (performance.now() - start) / 1000;
  clearInterval(sampler);
  if (status !== 0) throw new Error(`${program} ${args.join(' ')} exited with ${status}:\n${output().slice(-4000)}`);
  return { seconds, megabytes, output: output() };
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

/** Proportional set sizes, so that pages which processes share count once. */
function memoryOf(roots) {
  const pids = new Set(roots.map(String));
  for (const pid of pids) {
    for (const thread of unlessGone(() => readdirSync(`/proc/${pid}/task`)) ?? []) {
      const children = unlessGone(() => readFileSync(`/proc/${pid}/task/${thread}/children`, 'utf8'));
      for (const child of children?.match(/\d+/g) ?? []) pids.add(child);
    }
  }
  return [...pids].reduce((sum, pid) => sum + megabytesIn(`/proc/${pid}/smaps_rollup`, 'Pss'), 0);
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
