import { isFinal, type Run } from '#contracts';
import { collect } from '../support/cli.js';
import type { Mark } from '../support/cloud.js';
import { COMPONENTS, type Workload } from './workload.js';

export interface Evidence {
  marks: Mark[];
  /** By "stack/generation". */
  runs: Record<string, Pick<Run, 'status' | 'atRisk'>>;
  /** Applies that the database has and no client was told of. */
  unaskedRuns: string[];
  /** The ids in the newest states. */
  recorded: string[];
  /** The ids that a stored state had as tainted, which a later run then replaces. */
  tainted: string[];
  /** How often each apply job was given to a worker. */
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

export function fateOf({ id, label }: Mark, { recorded, tainted, runs }: Evidence) {
  if (recorded.includes(id)) return 'in the last state';
  if (tainted.includes(id)) return 'recorded as tainted, then replaced';
  const [stack, generation, component, address] = label.split('/');
  const named = runs[`${stack}/${generation}`]?.atRisk.some(
    (risk) => risk.component === component && risk.address === address && (risk.id ?? id) === id,
  );
  return named ? 'named as at risk' : 'forgotten';
}

export function violationsIn(evidence: Evidence): string[] {
  const { marks, runs, applyAttempts, lastRuns } = evidence;
  const labels = marks.map(({ label }) => label);
  return [
    ...marks.filter((mark) => fateOf(mark, evidence) === 'forgotten').map(({ label }) => `forgotten: ${label}`),
    ...labels.filter((label, index) => labels.indexOf(label) < index).map((label) => `made twice: ${label}`),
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
