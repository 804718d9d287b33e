import type { Run } from '#contracts';
import type { TestStack } from '../../support/stacks.js';

const BY_CHANCE = [
  /\d{4}-\d\d-\d\dT[\d:.]+Z/g,
  /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g,
  // Those of null_resource, and AWS's own.
  /\b\d{15,19}\b/g,
  /\b(A[A-Z\d]{19,20}|[a-z\d]{20})\b/g,
];

/** A run's plans and the states that it left, without times and random ids. */
export async function recordOf(stack: TestStack, { id, rounds, status }: Run) {
  const plans = [];
  for (let round = 1; round <= rounds; round++) plans.push(await stack.client.plan(id, round));
  const { components } = await stack.client.deployment({ stack: stack.name, deployment: 'test' });
  const states = [];
  for (const { address } of components) states.push({ address, ...(await stack.state(address)), serial: undefined });
  // What a random_string drew is left out.
  const text = JSON.stringify({ status, plans, states }, (_, value) =>
    value?.min_special === undefined ? value : { ...value, id: undefined, result: undefined },
  );
  return JSON.parse(BY_CHANCE.reduce((masked, pattern) => masked.replace(pattern, '(chance)'), text));
}
