import { readdirSync, readlinkSync } from 'node:fs';
import { basename } from 'node:path';
import type { MemoryRequest } from './capacity.js';
import { readKernelFile, sumOfFields } from './kernel-files.js';
import { ENGINE, type Usage } from './memory-needs.js';

type Providers = MemoryRequest['providers'];

/** Mapped files are left out, since all processes of one program share them. */
const OWN_MEMORY = ['RssAnon', 'RssShmem', 'VmPTE', 'VmSwap'];

/**
 * The memory of these processes and of all that they started. A process counts for a provider if it or an ancestor runs
 * from its package, whether the gateway or the engine started it. Empty off Linux.
 */
export function usageOf(roots: Iterable<number>, providers: Providers): Usage {
  const usage = new Map<string, number>();
  const visit = (pid: number, inherited: string): void => {
    const status = readKernelFile(`/proc/${pid}/status`);
    if (!status) return;
    const part = (inherited === ENGINE && providerOf(pid, providers)) || inherited;
    usage.set(part, (usage.get(part) ?? 0) + sumOfFields(status, OWN_MEMORY));
    for (const child of childrenOf(pid, /^Threads:\s+1$/m.test(status))) visit(child, part);
  };
  for (const pid of roots) visit(pid, ENGINE);
  return usage;
}

function providerOf(pid: number, providers: Providers): string | undefined {
  if (providers.length === 0) return undefined;
  const program = unlessGone(() => readlinkSync(`/proc/${pid}/exe`));
  // By the folder's name, which is a hash: the path to the store may lead through a link.
  return providers.find(({ directory }) => program?.includes(`/${basename(directory)}/`))?.hash;
}

/** The kernel lists a child under the thread that started it. */
function childrenOf(pid: number, hasOneThread: boolean): number[] {
  const threads = hasOneThread ? [pid] : (unlessGone(() => readdirSync(`/proc/${pid}/task`)) ?? []);
  return threads
    .flatMap((thread) => readKernelFile(`/proc/${pid}/task/${thread}/children`).match(/\d+/g) ?? [])
    .map(Number);
}

function unlessGone<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
