import { readdir, readFile } from 'node:fs/promises';
import { describe, expect, it, vi } from 'vitest';
import { currentSchema, sqlBetween } from '../../../prisma/tools/schema-diff.mjs';
import { newId } from '../src/platform/database/new-id.js';

const MIGRATIONS = new URL('../../../prisma/migrations/', import.meta.url);

describe('the migrations', () => {
  const read = (name: string, file: string) => readFile(new URL(`${name}/${file}`, MIGRATIONS), 'utf8');
  const names = async () => (await readdir(MIGRATIONS)).filter((name) => /^\d/.test(name)).sort();

  it('end at the current schema: if not, run "npm run migration"', async () => {
    const last = await read((await names()).at(-1)!, 'schema.snapshot');
    expect(await sqlBetween(last, await currentSchema())).toBeUndefined();
  });

  it('would show a field that was added to the schema alone', async () => {
    const schema = await currentSchema();
    const changed = schema.replace('model Worker {', 'model Worker {\n  drift String?');
    expect(await sqlBetween(schema, changed)).toMatch(/ALTER TABLE "Worker" ADD COLUMN\s+"drift" TEXT/);
  });
});

describe('newId', () => {
  it('sorts in the order of making, within a millisecond and when the clock steps back', () => {
    const ids = Array.from({ length: 1000 }, () => newId('run'));
    const clock = vi.spyOn(performance, 'now').mockReturnValue(0);
    ids.push(newId('run'));
    clock.mockRestore();
    expect([...new Set(ids)].sort()).toEqual(ids);
    expect(ids.at(-1)).toMatch(/^run-[\da-f]{24}$/);
  });
});
