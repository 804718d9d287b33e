import type { ChangeCounts, ComponentPlan, Deferral, OutputChange, RoundPlan, RunMode } from '#contracts';
import { deferredText, omittedText, otherEffects, entryRows } from '#diff';
import { renderRows } from './diff.js';
import { alteredFileLines, newFileLines, renderInvocation, renderProvisioner, unrecognizedLines } from './effects.js';
import { moveLines } from './moves.js';
import { policyLines } from './policy.js';
import { printable, plural } from './printable.js';
import { renderDrift, renderResource } from './resource.js';
import { bold, cyan, dim, green, indent, paragraphs } from './text.js';

const MODE_NOTES: Record<ComponentPlan['mode'], string> = {
  normal: '',
  destroy: ' will be destroyed',
  forget: ' will be forgotten, and its resources left as they are',
};

const TITLES = { normal: 'Plan for', 'refresh-only': 'Refresh-only plan for', drift: 'Drift check of' };

export function renderPlan(plan: RoundPlan, deployment: string, mode: RunMode = 'normal'): string[] {
  if (mode === 'push') return [];
  const shown = plan.components.filter(({ changed, drift }) => changed || drift.length > 0);
  const unchanged = plan.components.length - shown.length;
  const round = plan.round > 1 || plan.deferred.length > 0 ? `, round ${plan.round}` : '';
  return paragraphs([
    [bold(`${TITLES[mode]} deployment ${printable(deployment)}${round}`)],
    moveLines(plan),
    ...shown.map(componentLines),
    unchanged > 0 && shown.length > 0 ? [dim(`(${plural(unchanged, 'unchanged component')} hidden)`)] : [],
    deferredLines(plan.deferred),
    outputLines('Changes to stack outputs:', plan.outputs),
    publishedLines(plan),
    [planSummary(plan, mode)],
    policyLines(plan.policy),
  ]);
}

export function planSummary(plan: RoundPlan, mode: RunMode = 'normal'): string {
  if (mode !== 'normal') return refreshSummary(plan, mode);
  const { changed, counts, deferred } = plan;
  const later = deferred.length > 0 ? ` ${deferredText(plan)} deferred.` : '';
  const omitted = omittedText(plan) && ` Did not look at ${omittedText(plan)}.`;
  if (changed) return `${bold('Plan:')} ${countsText(counts)}.${effectsSentence(plan)}${later}${omitted}`;
  return (later ? `No changes in this round.${later}` : bold(green('No changes.'))) + omitted;
}

function effectsSentence(plan: RoundPlan): string {
  const effects = otherEffects(plan);
  return effects.length > 0 ? ` Also ${effects.join(', ')}.` : '';
}

function refreshSummary(plan: RoundPlan, mode: RunMode): string {
  const { changed, components } = plan;
  if (!changed) return bold(green(mode === 'drift' ? 'No drift.' : 'No changes.'));
  const drifted = components.flatMap(({ drift }) => drift);
  const deleted = drifted.filter(({ actions }) => actions.includes('delete')).length;
  const found = `${drifted.length - deleted} changed and ${deleted} deleted outside stackd.`;
  return mode === 'drift'
    ? `${bold('Drift:')} ${found}`
    : `${bold('Refresh:')} ${found} Only states and outputs are updated.${effectsSentence(plan)}`;
}

export function countsText(counts: ChangeCounts): string {
  const ifAny = (verb: 'import' | 'move' | 'forget'): string[] => (counts[verb] ? [`${counts[verb]} to ${verb}`] : []);
  const always = [`${counts.add} to add`, `${counts.change} to change`, `${counts.remove} to destroy`];
  return [...ifAny('import'), ...always, ...ifAny('move'), ...ifAny('forget')].join(', ');
}

export function componentLines(plan: ComponentPlan): string[] {
  const { component, mode, resources, drift, outputs, invocations = [], provisioners = [] } = plan;
  return paragraphs([
    [bold(cyan(`── ${printable(component)}`)) + MODE_NOTES[mode]],
    unrecognizedLines(plan.unrecognized),
    alteredFileLines(plan.files),
    drift.length > 0 ? ['  Changed outside stackd since the last apply:'] : [],
    ...drift.map(renderDrift),
    drift.length > 0 && resources.length > 0 ? ['  Planned:'] : [],
    ...resources.map(renderResource),
    ...invocations.map(renderInvocation),
    ...provisioners.map(renderProvisioner),
    newFileLines(plan.files),
    // Beside changes to resources, a component's outputs would only repeat them.
    resources.length === 0 ? indent(outputLines('Changes to its outputs:', outputs), 2) : [],
  ]);
}

export function deferredLines(deferred: readonly Deferral[]): string[] {
  if (deferred.length === 0) return [];
  const lines = deferred.flatMap(({ component, reason, resources = [] }) => [
    `  ${bold(printable(component))}: ${printable(reason)}`,
    ...resources.map((each) => `    ${printable(each.address)}: ${printable(each.reason)}`),
  ]);
  return ['Deferred to the next round:', ...lines];
}

export function publishedLines({ published = [] }: RoundPlan): string[] {
  return outputLines('Changes to published outputs, which start runs in the stacks that read them:', published);
}

export function outputLines(title: string, outputs: readonly OutputChange[]): string[] {
  if (outputs.length === 0) return [];
  const rows = entryRows(outputs.map(({ name, diff }) => ({ key: name, diff })));
  return [title, ...indent(renderRows(rows), 2)];
}
