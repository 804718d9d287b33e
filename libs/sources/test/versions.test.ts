import { expect, it } from 'vitest';
import { VersionConstraints } from '#sources';

const versions = ['0.9.0', '1.2.0', '1.2.9', '1.10.0', '2.0.0', '3.0.0-beta.1', 'junk'];

it.each([
  ['', '2.0.0'],
  ['1.2', '1.2.0'],
  ['= v1.2.9', '1.2.9'],
  ['~> 1.2.0', '1.2.9'],
  ['~> 1.2', '1.10.0'],
  ['~>1', '1.10.0'],
  ['>= 1, < 2, != 1.10.0', '1.2.9'],
  ['<= 1.2', '1.2.0'],
  ['> 2', undefined],
  ['3.0.0-beta.1', '3.0.0-beta.1'],
])('picks for "%s" the version %s', (constraint, version) => {
  expect(new VersionConstraints([constraint]).newestOf(versions)).toBe(version);
});

it.each(['^1.2', '1.x', '>= 1,', 'latest'])('refuses the constraint "%s"', (constraint) => {
  expect(() => new VersionConstraints([constraint])).toThrow('is no version constraint');
});
