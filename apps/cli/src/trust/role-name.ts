import { createHash } from 'node:crypto';

export interface RoleParts {
  stack: string;
  deployment: string;
  component?: string;
  access: string;
}

const SUFFIX_LENGTH = '-write'.length;

/** As `shop-prod-read`, in the characters that every cloud allows. A name that loses more than punctuation gets a hash. */
export function hyphenatedName({ stack, deployment, component = '', access }: RoleParts, longest: number): string {
  const whole = [stack, deployment, component.replace(/(^|\.)(stack|component)\./g, '$1')].join(' ');
  const words = whole.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  const plain = (/^[a-z]/.test(words[0] ?? '') ? words : ['stack', ...words]).join('-');
  const room = longest - SUFFIX_LENGTH;
  if (plain.length <= room && /^[ -~]*$/.test(whole)) return `${plain}-${access}`;
  const hash = createHash('sha256').update(whole).digest('hex').slice(0, 6);
  return `${plain.slice(0, room - hash.length - 1).replace(/-$/, '')}-${hash}-${access}`;
}
