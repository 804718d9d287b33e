import type { Diff, PlanView, ResourceChange, ShownValue } from '#contracts';
import { Redactor } from '../redactor.js';
import { encodingsOf } from '../secret-forms.js';

/** Providers copy sensitive arguments into attributes that carry no mark, such as ids, and other resources read those. */
export function withoutCopiedSecrets(view: PlanView, secrets: readonly string[]): PlanView {
  if (secrets.length === 0) return view;
  // Not their parts: a line of a sensitive script would be hidden from the review of every other script.
  const redactor = new Redactor(encodingsOf);
  redactor.learn(secrets);
  const ofResource = ({ importing, diff, ...resource }: ResourceChange): ResourceChange => ({
    ...resource,
    importing: importing && { id: importing.id && redactor.redactLong(importing.id) },
    diff: redactDiff(diff, redactor),
  });
  return {
    ...view,
    resources: view.resources.map(ofResource),
    drift: view.drift.map(ofResource),
    outputs: view.outputs.map((output) => ({ ...output, diff: redactDiff(output.diff, redactor) })),
    invocations: view.invocations?.map((each) => ({ ...each, arguments: redactDiff(each.arguments, redactor) })),
  };
}

function redactDiff(diff: Diff, redactor: Redactor): Diff {
  const inner = (each: Diff): Diff => redactDiff(each, redactor);
  const shown = (value?: ShownValue): ShownValue | undefined =>
    value?.kind === 'string' ? { ...value, text: redactor.redactLong(value.text) } : value;
  switch (diff.kind) {
    case 'value':
      return { ...diff, before: shown(diff.before), after: shown(diff.after) };
    case 'object':
      return { ...diff, entries: diff.entries.map((each) => ({ key: each.key, diff: inner(each.diff) })) };
    case 'list':
      return { ...diff, items: diff.items.map(inner) };
    case 'swap':
      return { ...diff, before: inner(diff.before), after: inner(diff.after) };
  }
}
