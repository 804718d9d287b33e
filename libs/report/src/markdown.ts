import type { ComponentPlan, Diagnostic, ResourceChange, RoundPlan, Run } from '#contracts';
import { deferredText, omittedText, otherEffects } from '#diff';
import { renderDiagnostics } from './diagnostics.js';
import { codeBlock, codeSpan, link } from './markup.js';
import { moveLines } from './moves.js';
import { componentLines, countsText, deferredLines, outputLines, publishedLines } from './plan.js';
import { policyLines, policySummary, withoutSensitiveMessages } from './policy.js';
import { printable } from './printable.js';
import { paragraphs } from './text.js';

/** The most characters that a comment may have. */
export const COMMENT_LIMITS = { github: 65_536, gitlab: 1_000_000 } as const;

export interface ReportedRun {
  run: Pick<Run, 'deployment' | 'status' | 'reason' | 'diagnostics'>;
  plan?: RoundPlan;
  /** Where the whole run can be read. */
  url?: string;
}

export interface Report {
  stack: string;
  runs: readonly ReportedRun[];
  /** Of the configuration, rather than of one run. */
  diagnostics?: readonly Diagnostic[];
  /** Markdown for under the heading. It is trusted, so users' text in it must go through `codeSpan`. */
  note?: string;
}

/** Returns Markdown of at most this many characters. */
type Section = (maxLength: number) => string;

const BREAK = '\n\n';

/** Plans as Markdown of at most `limit` characters. What has to be cut is counted, and destroys are cut last. */
export function renderMarkdown({ stack, runs, diagnostics = [], note }: Report, limit = Infinity): string {
  const placed = runs.flatMap(({ run, url }) =>
    run.diagnostics.map((each) => ({ ...withoutSensitiveText(each, url), deployment: run.deployment })),
  );
  const all = [...diagnostics, ...placed];
  const ofSeverity = (severity: Diagnostic['severity']): string[] =>
    renderDiagnostics(all.filter((each) => each.severity === severity));
  const [errors, warnings] = [ofSeverity('error'), ofSeverity('warning')];

  const head = [`### Plan for stack ${codeSpan(stack)}`, note, overview(runs, limit / 2)].filter(Boolean).join(BREAK);
  const sections: Section[] = [
    (maxLength) => codeBlock('text', errors, maxLength),
    ...runs.map(policySection),
    ...runs.map(planSection),
    (maxLength) => folded('Warnings', (inner) => codeBlock('text', warnings, inner), maxLength),
  ];
  return `${[head, ...fitSections(sections, limit - head.length - 1)].join(BREAK)}\n`;
}

/** No redactor catches every form of a secret, so only the location is shown. The source lines may hold one too. */
function withoutSensitiveText(diagnostic: Diagnostic, url: string | undefined): Diagnostic {
  const { sensitive, severity, range, component, resource } = diagnostic;
  if (!sensitive) return diagnostic;
  const summary = 'The message is not shown here, since its job held a sensitive value';
  return { severity, summary, detail: url ? `Read it at ${url}` : '', range, component, resource };
}

function overview(runs: readonly ReportedRun[], maxLength: number): string {
  if (runs.length === 0) return '';
  let used = 0;
  const rows = runs
    .map(({ run, plan, url }) => [
      link(codeSpan(run.deployment), url),
      run.status.replace('_', ' ') + (run.reason ? `: ${codeSpan(run.reason)}` : ''),
      plan ? changesText(plan) : '',
    ])
    .map((cells) => `| ${cells.map((cell) => cell.replace(/\\?\|/g, '\\|')).join(' | ')} |`)
    .filter((row) => (used += row.length + 1) <= maxLength);
  const rest = rows.length < runs.length ? [`| and ${runs.length - rows.length} more | | |`] : [];
  return ['| Deployment | Status | Changes |', '| --- | --- | --- |', ...rows, ...rest].join('\n');
}

function changesText(plan: RoundPlan): string {
  const { changed, counts, deferred } = plan;
  const text = changed ? countsText(counts).replace(/[1-9]\d* to destroy/, '**$&**') : 'No changes';
  const effects = otherEffects(plan).map((effect) => `**${effect}**`);
  const later = deferred.length > 0 && `${deferredText(plan)} deferred`;
  const omitted = omittedText(plan) && `did not look at ${omittedText(plan)}`;
  const policy = plan.policy && `policy: ${policySummary(plan.policy)}`;
  return [text, ...effects, later, omitted, policy].filter(Boolean).join('; ');
}

function policySection({ run, plan, url }: ReportedRun): Section {
  if (!plan?.policy?.findings.length) return () => '';
  const lines = [
    `Deployment ${printable(run.deployment)}`,
    '',
    ...policyLines(withoutSensitiveMessages(plan.policy, url)),
  ];
  return (maxLength) => codeBlock('text', lines, maxLength);
}

function planSection({ run, plan }: ReportedRun): Section {
  if (!plan) return () => '';
  const components = plan.components
    .filter(({ changed, drift }) => changed || drift.length > 0)
    .map((each): ComponentPlan => ({ ...each, resources: sortFirst(destroys, each.resources) }));
  const lines = paragraphs([
    publishedLines(plan),
    ...sortFirst(({ resources }) => resources.some(destroys), components).map(componentLines),
    moveLines(plan),
    deferredLines(plan.deferred),
    outputLines('Changes to stack outputs:', plan.outputs),
  ]);
  const name = run.deployment.replace(/[^\p{L}\p{N}_.-]/gu, (character) => `&#${character.codePointAt(0)};`);
  return (maxLength) =>
    folded(`Changes to <code>${name}</code>`, (inner) => codeBlock('diff', lines, inner), maxLength);
}

function destroys({ actions }: ResourceChange): boolean {
  return actions.includes('delete');
}

function sortFirst<Item>(isFirst: (item: Item) => boolean, items: readonly Item[]): Item[] {
  return items.toSorted((a, b) => Number(isFirst(b)) - Number(isFirst(a)));
}

function folded(summary: string, content: Section, maxLength: number): string {
  const enclose = (body: string): string => [`<details><summary>${summary}</summary>`, body, '</details>'].join(BREAK);
  const body = content(maxLength - enclose('').length);
  return body && enclose(body);
}

/** Each section gets an equal share, and what a short one leaves goes to the longer ones. */
function fitSections(sections: readonly Section[], maxLength: number): string[] {
  const parts = sections.map((section) => ({ section, text: section(Infinity) })).filter(({ text }) => text !== '');
  let left = maxLength - parts.length * BREAK.length;
  for (const [index, part] of parts.toSorted((a, b) => a.text.length - b.text.length).entries()) {
    const share = left / (parts.length - index);
    if (part.text.length > share) part.text = part.section(share);
    left -= part.text.length;
  }
  return parts.map(({ text }) => text).filter(Boolean);
}
