import { median } from './median.mjs';

const TITLES = {
  deploy: 'First deploy',
  cold: 'First deploy, cold store',
  plan: 'Plan, no changes',
  change: 'Change one component',
  changeOnly: 'The same, `--changed-only`',
  validate: '`stackd validate`',
  pullState: '`stackd state pull`',
};

/**
 * The tables of docs/performance.md, in Markdown. A result is one run of one step:
 * `{ workload, step, side: 'ours' | 'theirs', seconds, cpu, megabytes, parts }`.
 */
export function tablesOf(results, rival) {
  const workloads = [...new Set(results.map(({ workload }) => workload))];
  const runsOf = (workload, step, side) =>
    results.filter((each) => each.workload === workload && each.step === step && each.side === side);
  const tables = [comparison(workloads, runsOf, rival), changes(workloads, runsOf), cpuByPart(workloads, runsOf)];
  return tables
    .filter((rows) => rows.length > 1 && rows[0].length > 1)
    .map(markdown)
    .join('\n\n');
}

function comparison(workloads, runsOf, rival) {
  const rows = workloads.flatMap((workload) =>
    ['deploy', 'cold', 'plan', 'validate', 'pullState'].flatMap((step) => {
      const ours = mediansOf(runsOf(workload, step, 'ours'));
      if (!ours) return [];
      const theirs = mediansOf(runsOf(workload, step === 'cold' ? 'deploy' : step, 'theirs'));
      const both = (field) => [ours, theirs].flatMap((side) => (side ? whole(side[field]) : [])).join(' / ');
      const against = theirs ? [inSeconds(theirs), ratio(ours, theirs)] : ['', ''];
      return [[workload, TITLES[step], inSeconds(ours), ...(rival ? against : []), both('cpu'), both('megabytes')]];
    }),
  );
  return [['Workload', 'Step', 'stackd', ...(rival ? [rival, 'Ratio'] : []), 'CPU seconds', 'Peak MB'], ...rows];
}

function changes(workloads, runsOf) {
  const rows = workloads.flatMap((workload) => {
    const [full, partial] = ['change', 'changeOnly'].map((step) => mediansOf(runsOf(workload, step, 'ours')));
    return full && partial ? [[workload, inSeconds(full), inSeconds(partial), ratio(partial, full)]] : [];
  });
  return [['Workload', TITLES.change, TITLES.changeOnly, 'Ratio'], ...rows];
}

function cpuByPart(workloads, runsOf) {
  const columns = workloads.map((workload) => runsOf(workload, 'deploy', 'ours')).filter((runs) => runs.length > 0);
  const row = (title, pick) => [title, ...columns.map((runs) => median(runs.map(pick)).toFixed(1))];
  return [
    ['Seconds of a first deploy', ...columns.map(([{ workload }]) => workload)],
    ...Object.keys(columns[0]?.[0].parts ?? {}).map((part) => row(part, ({ parts }) => parts[part])),
    row('Elapsed', ({ seconds }) => seconds),
  ];
}

export function lineOf({ workload, step, side, ...figures }, rival) {
  return `${workload}, ${side === 'ours' ? 'stackd' : rival}: ${TITLES[step]} took ${inSeconds(figures)}`;
}

function mediansOf(runs) {
  if (runs.length === 0) return undefined;
  const of = (field) => median(runs.map((run) => run[field]));
  return { seconds: of('seconds'), cpu: of('cpu'), megabytes: of('megabytes') };
}

function inSeconds({ seconds }) {
  return `${seconds.toFixed(1)} s`;
}

function ratio(a, b) {
  return (a.seconds / b.seconds).toFixed(2);
}

function whole(number) {
  return Math.round(number).toLocaleString('en-US');
}

function markdown([head, ...rows]) {
  const widths = head.map((_, column) => Math.max(...[head, ...rows].map((row) => row[column].length)));
  const line = (cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`;
  return [head, widths.map((width) => '-'.repeat(width)), ...rows].map(line).join('\n');
}
