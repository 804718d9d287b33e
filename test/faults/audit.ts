import { isFinal, type Run } from '#contracts';
import { collect } from '../support/cli.js';
import type { Sighting } from './engines.js';
import { COMPONENTS, type Workload } from './workload.js';
import type { WorldMark } from './world.js';

export interface Evidence {
  marks: WorldMark[];
  /** By "stack/generation". */
  runs: Record<string, Pick<Run, 'status' | 'atRisk'>>;
  sightings: Sighting[];
  /** Applies that the database has and no client was told of. */
  unaskedRuns: string[];
  /** The ids in the newest states. */
  recorded: string[];
  /** The ids that a stored state had as tainted, which a later run then replaces. */
  tainted: string[];
  /** For each apply job, how many of its claims have a log or a journal. */
  applyAttempts: number[];
  /** For each stack, what a plan still finds after the last run. */
  lastRuns: { stack: string; status: string; changesLeft: number }[];
}

export async function historyOf(workloads: Workload[]) {
  const history: Pick<Evidence, 'runs' | 'unaskedRuns' | 'recorded' | 'tainted'> = {
    runs: {},
    unaskedRuns: [],
    recorded: [],
    tainted: [],
  };
  let recoverable = 0;
  for (const { stack, runIds } of workloads) {
    for (const [index, id] of runIds.entries()) history.runs[`${stack.name}/${index + 1}`] = await stack.client.run(id);
    for await (const { id, operation } of stack.client.runs(stack.name))
      if (operation === 'apply' && !runIds.includes(id)) history.unaskedRuns.push(id);
    for (const component of COMPONENTS) history.recorded.push(...Object.values(await stack.recorded({ component })));
    for (const version of await collect(stack.client.stateVersions(stack.dev))) {
      const ids = Object.values(await stack.recorded({ component: version.component, version: version.id }));
      if (version.recoverable) recoverable++;
      else history.tainted.push(...ids.filter((id) => id.startsWith('!')).map((id) => id.slice(1)));
    }
  }
  return { ...history, recoverable };
}

export function fateOf({ id, deletedAt }: WorldMark, { recorded, tainted }: Evidence) {
  if (deletedAt !== undefined) return 'named by a hold, then deleted';
  if (recorded.includes(id)) return 'in the last state';
  return tainted.includes(id) ? 'recorded as tainted, then replaced' : 'forgotten';
}

/** Whether an earlier object of the same resource still existed when this one was made. */
function isSecond({ label }: WorldMark, index: number, { marks, tainted }: Evidence) {
  return marks
    .slice(0, index)
    .some(
      (earlier) => earlier.label === label && (earlier.deletedAt ?? Infinity) > index && !tainted.includes(earlier.id),
    );
}

export function violationsIn(evidence: Evidence): string[] {
  const { marks, runs, sightings, applyAttempts, lastRuns } = evidence;
  const overlaps = sightings.flatMap((seen) =>
    seen.filter((one) => seen.some((other) => other.state === one.state && other.sandbox !== one.sandbox)),
  );
  return [
    ...marks.filter((mark) => fateOf(mark, evidence) === 'forgotten').map(({ label }) => `forgotten: ${label}`),
    ...marks.filter((mark, index) => isSecond(mark, index, evidence)).map(({ label }) => `made twice: ${label}`),
    ...overlaps.map(({ state }) => `two engines at once: ${state}`),
    ...evidence.unaskedRuns.map((id) => `started twice: ${id}`),
    ...applyAttempts.filter((attempts) => attempts > 1).map((attempts) => `an apply started ${attempts} times`),
    ...Object.entries(runs).flatMap(([name, { status }]) => (isFinal(status) ? [] : [`stuck: ${name}`])),
    ...lastRuns.flatMap(({ stack, status, changesLeft }) =>
      status === 'applied' && changesLeft === 0 ? [] : [`not converged: ${stack}`],
    ),
  ];
}

export function tally(words: string[]) {
  return Object.fromEntries([...new Set(words)].sort().map((word) => [word, words.filter((w) => w === word).length]));
}
