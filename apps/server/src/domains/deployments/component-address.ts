import { ProblemError } from '#contracts';
import { formatAddress, parseAddress } from '#stacks';

export function canonicalComponent(component: string): string {
  const address = parseAddress(component);
  if (address) return formatAddress(address);
  throw new ProblemError(
    'invalid_request',
    `${component} is not an address, such as component.app or stack.region["eu"].component.app.`,
  );
}
