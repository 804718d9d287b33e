import { expect, it } from 'vitest';
import { formatAddress, parseAddress } from '#stacks';

it.each(['component.a', 'stack.a', 'stack.region["e\\"u"].stack.b.component.app[""]'])('reads back %s', (text) => {
  expect(formatAddress(parseAddress(text)!)).toBe(text);
});

it.each(['', 'component', 'component.a.b', 'component.a.stack.b', 'module.a', 'component.a[0]', 'component.a[var.b]'])(
  'takes %j for no address',
  (text) => {
    expect(parseAddress(text)).toBeUndefined();
  },
);
