import cliTruncate from 'cli-truncate';
import { isFinal } from '#contracts';
import { aligned, bold, cyan, dim, duration, plural, printable } from '#report';
import { actionInFlight, componentNote, statusText, statusWithReason } from '../render/status.js';
import { isBusy, type ComponentActivity, type RunProgress } from './progress.js';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';

type Row = Omit<ComponentActivity, 'status'> & { status: ComponentActivity['status'] | 'queued' };

/** The unfinished runs, within the given size. Active components are dropped last. */
export function renderLive(
  runs: readonly RunProgress[],
  { width, height }: { width: number; height: number },
  now: number,
): string[] {
  const open = runs.filter(({ status }) => !isFinal(status));
  const footer = runs.length > 1 ? [`${plural(runs.length, 'deployment')}: ${tally(runs)}`] : [];
  const room = Math.max(1, height - footer.length);
  const fitsAll = open.reduce((lines, run) => lines + 1 + run.components.size, 0) <= room;
  const shown = mostActive(open, fitsAll ? open.length : Math.max(1, Math.floor(room / 3)));
  const each = fitsAll ? room : Math.floor(room / shown.length);
  const lines = [...shown.flatMap((run) => runLines(run, each, now)), ...footer];
  return lines.slice(0, Math.max(1, height)).map((line) => cliTruncate(line, width - 1));
}

function runLines(run: RunProgress, height: number, now: number): string[] {
  const round = run.round > 1 ? ` round ${run.round}` : '';
  const elapsed = dim(duration((now - run.since) / 1000));
  const heading = `${bold(printable(run.deployment))}${round} ${elapsed} ${statusWithReason(run)}`;
  const all = [...run.components.values()].map((each): Row =>
    isQueued(run, each) ? { ...each, status: 'queued' } : each,
  );
  const shown = mostActive(all, all.length < height ? all.length : Math.max(0, height - 2));
  const hidden = all.filter((component) => !shown.includes(component));
  return [
    heading,
    ...aligned(shown.map((component) => componentRow(component, now))),
    ...(hidden.length > 0 ? [`  ${dim(`and ${hidden.length} more:`)} ${tally(hidden)}`] : []),
  ];
}

function isQueued({ queued }: RunProgress, activity: ComponentActivity): boolean {
  return isBusy(activity) && activity.inFlight.size === 0 && queued.has(activity.component);
}

function componentRow(activity: Row, now: number): string[] {
  const { component, status, since, until, inFlight } = activity;
  const busy = isBusy(activity);
  const mark = busy ? cyan(SPINNER.charAt(Math.floor(now / 100) % SPINNER.length)) : ' ';
  const elapsed = busy || until !== undefined ? dim(duration(((until ?? now) - since) / 1000)) : '';
  const [oldest] = inFlight;
  const others = inFlight.size > 1 ? ` and ${inFlight.size - 1} more` : '';
  const note = oldest ? actionInFlight(...oldest) + others : componentNote(activity);
  return [`${mark} ${printable(component)}`, statusText(status), elapsed, note];
}

/** Keeps the given order, so that rows do not jump about. */
function mostActive<Item extends { status: string }>(items: readonly Item[], count: number): Item[] {
  const rank = (item: Item): number => (item.status === 'failed' ? 1 : isBusy(item) ? 0 : 2);
  const chosen = new Set(items.toSorted((a, b) => rank(a) - rank(b)).slice(0, count));
  return items.filter((item) => chosen.has(item));
}

function tally(items: readonly (RunProgress | Row)[]): string {
  const counts = new Map<(typeof items)[number]['status'], number>();
  for (const { status } of items) counts.set(status, (counts.get(status) ?? 0) + 1);
  return Array.from(counts, ([status, count]) => `${count} ${statusText(status)}`).join(', ');
}
