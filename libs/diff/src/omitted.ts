import type { Omission, RoundPlan } from '#contracts';

const REASONS: readonly Omission['reason'][] = ['excluded', 'unchanged'];

/** What a round did not look at, such as "12 unchanged components". Empty if it planned everything. */
export function omittedText({ omitted = [] }: RoundPlan): string {
  return REASONS.flatMap((reason) => {
    const { length } = omitted.filter((each) => each.reason === reason);
    return length > 0 ? [`${length} ${reason} component${length === 1 ? '' : 's'}`] : [];
  }).join(' and ');
}
