import type { Aftermath, ResourceOutcome } from '#contracts';

const VERBS: Record<string, [planned: string, done: string]> = {
  create: ['create', 'created'],
  update: ['update', 'updated'],
  delete: ['destroy', 'destroyed'],
  forget: ['forget', 'forgotten'],
};

export function plannedText({ actions }: ResourceOutcome): string {
  return verbsOf(actions)[0];
}

export function outcomeText({ outcome, actions }: ResourceOutcome): string {
  return outcome === 'done' ? verbsOf(actions)[1] : outcome.replace('_', ' ');
}

/** Such as "1 tainted, 2 not begun, 3 created". */
export function outcomeCounts({ resources }: Aftermath): string {
  const counts = new Map<string, number>();
  for (const text of resources.map(outcomeText)) counts.set(text, (counts.get(text) ?? 0) + 1);
  return Array.from(counts, ([text, count]) => `${count} ${text}`).join(', ');
}

function verbsOf(actions: readonly string[]): [planned: string, done: string] {
  return actions.length > 1 ? ['replace', 'replaced'] : (VERBS[actions.join()] ?? [actions.join(), 'done']);
}
