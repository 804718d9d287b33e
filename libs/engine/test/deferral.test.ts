import { expect, it } from 'vitest';
import type { Diagnostic } from '#contracts';
import { isDeferral, PROVIDER_DEFERRAL, Transcript } from '#engine';
import { targetsFor } from '../src/deferral/targets.js';

const error = (summary: string, detail = ''): Diagnostic => ({ severity: 'error', summary, detail });
const instance = (address: string, more = {}) => ({ address, changes: true, isSingledOut: false, ...more });
const many = (count: number, name: (index: number) => string, more = {}) =>
  Array.from({ length: count }, (_, index) => instance(name(index), more));

it.each([
  [true, 'Invalid count argument', 'It cannot be determined until apply.'],
  [false, 'Invalid count argument', 'It must be a number.\n\nvar.a is a string, known only after apply'],
  [false, 'Resource precondition failed', 'It cannot be determined until apply.'],
])('tells a deferral from a real error (%#)', (expected, summary, detail) => {
  expect(isDeferral(error(summary, detail))).toBe(expected);
});

it('reports a real error that follows any number of deferrals', () => {
  const transcript = new Transcript({ log() {}, resource() {} });
  const { errors } = transcript.divert(isDeferral);
  for (let index = 0; index < 200; index++) transcript.add({ ...error(PROVIDER_DEFERRAL), resource: `a.b[${index}]` });
  transcript.add(error('Real'));
  expect([errors.length, transcript.diagnostics]).toEqual([200, [error('Real')]]);
});

it('reports a crash that follows a deferral', () => {
  const transcript = new Transcript({ log() {}, resource() {} });
  transcript.divert(isDeferral);
  transcript.add(error(PROVIDER_DEFERRAL));
  transcript.failed({ code: null, signal: 'SIGKILL' });
  expect(transcript.diagnostics).toMatchObject([{ summary: 'The engine was ended by SIGKILL' }]);
});

it('names a resource once for all its instances, unless one of them stays out', () => {
  const instances = [...many(10_000, (index) => `a.b["x]${index}"]`), instance('a.c[1]', { isSingledOut: true })];
  expect(targetsFor(instances)).toEqual(['a.b', 'a.c[1]']);
});

it.each([1, 1000])('fits a command line, with moves and changes first (names of %i letters)', (length) => {
  const unchanged = many(10_000, (index) => `a.${'b'.repeat(length)}${index}`, { changes: false });
  const targets = targetsFor([...unchanged, instance('a.changed'), instance('a.new', { movedFrom: 'a.old' })]);
  expect(targets.slice(0, 3)).toEqual(['a.new', 'a.old', 'a.changed']);
  expect(targets.length).toBeLessThan(9000);
  expect(targets.join().length).toBeLessThan(2 ** 19);
});
