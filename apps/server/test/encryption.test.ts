import { createSecretKey, randomBytes } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { Sealer } from '../src/platform/sealing/sealer.js';
import { sealedColumn } from '../src/platform/sealing/sealed-column.js';

const COLUMN = sealedColumn('Job', 'spec').json();
const KEY = { id: 'job-1' };

const [first, second] = [createSecretKey(randomBytes(32)), createSecretKey(randomBytes(32))];
const sealer = new Sealer({ byId: new Map([[1, first]]), activeId: 1 });
const PLACE = 'Job.spec:job-1';

describe('Sealer', () => {
  it.each([0, 1, 1023, 1024, 200_000])('gives back %i bytes, whether or not they compress', (size) => {
    for (const content of [randomBytes(size), Buffer.alloc(size, 'state')]) {
      expect(sealer.openAt(PLACE, new Uint8Array(sealer.sealAt(PLACE, content))).equals(content)).toBe(true);
    }
  });

  it('hides the content, and never seals it the same way twice', () => {
    const sealed = sealer.seal(COLUMN, KEY, { password: 'hunter2' });
    expect(sealed.includes('hunter2')).toBe(false);
    expect(sealed).not.toEqual(sealer.seal(COLUMN, KEY, { password: 'hunter2' }));
    expect(sealer.open(COLUMN, { ...KEY, spec: sealed })).toEqual({ password: 'hunter2' });
  });

  it('compresses larger content', () => {
    expect(sealer.sealAt(PLACE, Buffer.alloc(100_000, 'state')).length).toBeLessThan(2000);
  });

  it('refuses content that was moved to another row', () => {
    expect(() => sealer.openAt('Job.spec:job-2', sealer.seal(COLUMN, KEY, 1))).toThrow('sealed for another place');
  });

  it('refuses content with any byte changed or cut off', () => {
    const sealed = sealer.seal(COLUMN, KEY, 'content');
    for (const [index, byte] of sealed.entries()) {
      expect(() => sealer.openAt(PLACE, sealed.with(index, byte ^ 1))).toThrow(`Cannot open ${PLACE}`);
      expect(() => sealer.openAt(PLACE, sealed.subarray(0, index))).toThrow(`Cannot open ${PLACE}`);
    }
  });

  it('seals with the active data key and opens with any', () => {
    const later = new Sealer({ byId: new Map([[1, first]]).set(2, second), activeId: 2 });
    expect(later.open(COLUMN, { ...KEY, spec: sealer.seal(COLUMN, KEY, 'old') })).toBe('old');
    expect(() => sealer.openAt(PLACE, later.seal(COLUMN, KEY, 'new'))).toThrow('data key 2');
  });
});
