import type { RoundPlan } from '#contracts';

/** What a round did not look at, such as "12 unchanged components". Empty if it planned everything. */
export function omittedText({ omitted = [] }: RoundPlan): string {
  const { length } = omitted;
  return length > 0 ? `${length} unchanged component${length === 1 ? '' : 's'}` : '';
}
