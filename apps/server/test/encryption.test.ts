import { createSecretKey, randomBytes } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { Sealer } from '../src/encryption/sealer.js';

const [first, second] = [createSecretKey(randomBytes(32)), createSecretKey(randomBytes(32))];
const sealer = new Sealer({ byId: new Map([[1, first]]), activeId: 1 });
const PLACE = 'Job.spec:job-1';

describe('Sealer', () => {
  it.each([0, 1, 1023, 1024, 200_000])('gives back %i bytes, whether or not they compress', (size) => {
    for (const content of [randomBytes(size), Buffer.alloc(size, 'state')]) {
      expect(sealer.open(PLACE, new Uint8Array(sealer.seal(PLACE, content))).equals(content)).toBe(true);
    }
  });

  it('hides the content, and never seals it the same way twice', () => {
    const sealed = sealer.sealJson(PLACE, { password: 'hunter2' });
    expect(sealed.includes('hunter2')).toBe(false);
    expect(sealed).not.toEqual(sealer.sealJson(PLACE, { password: 'hunter2' }));
    expect(sealer.openJson(PLACE, sealed)).toEqual({ password: 'hunter2' });
  });

  it('compresses larger content', () => {
    expect(sealer.seal(PLACE, Buffer.alloc(100_000, 'state')).length).toBeLessThan(2000);
  });

  it('refuses content that was moved to another row', () => {
    expect(() => sealer.open('Job.spec:job-2', sealer.sealJson(PLACE, 1))).toThrow('sealed for another place');
  });

  it('refuses content with any byte changed or cut off', () => {
    const sealed = sealer.sealJson(PLACE, 'content');
    for (const [index, byte] of sealed.entries()) {
      expect(() => sealer.open(PLACE, sealed.with(index, byte ^ 1))).toThrow(`Cannot open ${PLACE}`);
      expect(() => sealer.open(PLACE, sealed.subarray(0, index))).toThrow(`Cannot open ${PLACE}`);
    }
  });

  it('seals with the active data key and opens with any', () => {
    const later = new Sealer({ byId: new Map([[1, first]]).set(2, second), activeId: 2 });
    expect(later.openJson(PLACE, sealer.sealJson(PLACE, 'old'))).toBe('old');
    expect(() => sealer.open(PLACE, later.sealJson(PLACE, 'new'))).toThrow('data key 2');
  });
});
