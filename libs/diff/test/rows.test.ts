import { parse } from 'lossless-json';
import { describe, expect, it } from 'vitest';
import type { Diff, ResourceChange } from '#contracts';
import { attributeRows, diffResource, type Row, showsAttributes } from '#diff';

function diffOf(before: object | undefined, after: object | undefined, more = {}) {
  const side = (value?: object) => value && { value: parse(JSON.stringify(value)) };
  const usual = { replacePaths: [], writeOnly: [], secrets: new Set<string>() };
  return diffResource({ before: side(before), after: side(after), ...usual, ...more });
}

function outline(row: Row): unknown {
  if (row.kind === 'hidden') return `(${row.count} ${row.noun})`;
  if (row.kind === 'line') return `${row.action} ${row.text}`;
  const head = [row.action, row.key, row.forcesReplacement && '!'].filter(Boolean).join(' ');
  if (row.kind === 'swap') return { [head]: { before: outline(row.before), after: outline(row.after) } };
  if (row.kind === 'block') return { [`${head} ${row.opening}`]: row.rows.map(outline) };
  return `${head} ${row.values.map((value) => ('text' in value ? value.text : value.kind)).join(' > ')}`;
}

const layOut = (diff: Diff, showUnchanged = false) => attributeRows(diff, showUnchanged).map(outline);

describe('the layout of a diff', () => {
  it('counts unchanged attributes, except those that identify the object', () => {
    const diff = diffOf({ id: 'i', name: 'n', size: 1, zone: 'a' }, { id: 'i', name: 'n', size: 2, zone: 'a' });
    const shown = ['no-op id i', 'no-op name n', 'update size 1 > 2'];
    expect(layOut(diff)).toEqual([...shown, '(1 attribute)']);
    expect(layOut(diff, true)).toEqual([...shown, 'no-op zone a']);
  });

  it('never counts a write-only attribute as unchanged', () => {
    const diff = diffOf({ n: 1 }, { n: 2 }, { writeOnly: ['key_wo'] });
    expect(layOut(diff)).toEqual(['no-op key_wo write-only', 'update n 1 > 2']);
  });

  it('shows an unchanged attribute in full if it forces a replacement', () => {
    const same = { disk: { size: 1 } };
    expect(layOut(diffOf(same, same, { replacePaths: [['disk']] }))).toEqual([{ 'no-op disk ! {': ['no-op size 1'] }]);
  });

  it('shows one unchanged element on each side of a change, in full', () => {
    const list = (middle: string) => ({ list: ['a', 'b', { c: 1 }, middle, 'e', 'f'] });
    expect(layOut(diffOf(list('x'), list('y')))).toEqual([
      { 'update list [': ['(2 element)', { 'no-op {': ['no-op c 1'] }, 'update x > y', 'no-op e', '(1 element)'] },
    ]);
  });

  it('shows three unchanged lines around a changed line, and all on request', () => {
    const diff = diffOf({ text: 'a\nb\nc\nd\nx\n' }, { text: 'a\nb\nc\nd\ny\n' });
    const near = ['no-op b', 'no-op c', 'no-op d', 'delete x', 'create y'];
    expect(layOut(diff)).toEqual([{ 'update text <<-EOT': ['(1 line)', ...near] }]);
    expect(layOut(diff, true)).toEqual([{ 'update text <<-EOT': ['no-op a', ...near] }]);
  });

  it('shows every line of a new string that holds JSON', () => {
    expect(layOut(diffOf(undefined, { policy: '{"a":1}' }))).toEqual([
      { 'create policy jsonencode(': ['no-op {', 'no-op   "a": 1', 'no-op }'] },
    ]);
  });

  it('shows both sides of a value that changes shape', () => {
    expect(layOut(diffOf({ to: ['a'] }, { to: 'a' }))).toEqual([
      { 'update to': { before: { 'delete [': ['delete a'] }, after: 'create a' } },
    ]);
  });

  it('shows one placeholder for a sensitive value that changes', () => {
    const diff = diffOf({ key: 'old' }, { key: 'new' }, { secrets: new Set(['old', 'new']) });
    expect(layOut(diff)).toEqual(['update key sensitive']);
  });

  it('leaves out the null attributes of a new object', () => {
    const unset: Diff = { kind: 'value', action: 'create', after: { kind: 'null' } };
    const entries = [{ key: 'a', diff: unset }];
    expect(layOut({ kind: 'object', action: 'create', entries })).toEqual([]);
    expect(layOut({ kind: 'object', action: 'update', entries })).toEqual(['create a null']);
  });

  it('lists the attributes of a destroyed object, but not of a forgotten one', () => {
    const change = (action: string) => ({ actions: [action], diff: diffOf({ id: 'i' }, undefined) }) as ResourceChange;
    expect([showsAttributes(change('delete')), showsAttributes(change('forget'))]).toEqual([true, false]);
  });
});
