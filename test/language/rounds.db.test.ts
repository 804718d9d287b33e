import { beforeEach, describe, expect, it } from 'vitest';
import { echo, keysOnceApplied, removed, stackOf } from './snippets.js';
import { useInProcess } from '../support/in-process.js';
import { applied, changesOf, errorsOf } from '../support/stacks.js';

const here = useInProcess();

it('stops after ten rounds, and the next run goes on from there', async () => {
  await here.startWorker({ answer: keysOnceApplied });
  const stack = await here.stack();
  const links = Array.from({ length: 10 }, (_, index) =>
    echo(`c${index + 1}`, '1', `for_each = toset([for each in component.c${index} : each.id])`),
  );
  const files = stackOf(echo('c0', '1', 'for_each = toset(["first"])') + links.join(''));
  const stopped = await stack.apply(files);
  expect(errorsOf(stopped)).toMatchObject([{ summary: 'Too many rounds' }]);
  expect(stopped.rounds).toBe(10);
  expect(changesOf(applied(await stack.apply(files)))).toEqual([expect.stringContaining('component.c10[')]);
});

describe('a chain A, B, C goes as C, B, A', () => {
  beforeEach(() => here.startWorker());
  const chain = echo('a') + echo('b', 'component.a.id') + echo('c', 'component.b.id');
  const removals = ['a', 'b', 'c'].map((name) => removed(`component.${name}`)).join('');

  it.each([
    ['by command', (stack) => stack.destroy(stackOf(chain))],
    [
      'by destroy = true',
      (stack) => stack.apply(stackOf(chain, { 'main.tfdeploy.hcl': 'deployment "test" { destroy = true }' })),
    ],
    ['by removed blocks', (stack) => stack.apply(stackOf(removals))],
  ])('%s', async (_, remove) => {
    const stack = await here.stack();
    applied(await stack.apply(stackOf(chain)));
    expect(await stack.jobs(applied(await remove(stack)), 'apply')).toEqual(
      ['c', 'b', 'a'].map((n) => `component.${n}`),
    );
    expect(await stack.apply(stackOf(''))).toMatchObject({ status: 'applied', changed: false });
  });

  it('by a dependency that an unchanged plan added', async () => {
    const stack = await here.stack();
    applied(await stack.apply(stackOf(echo('a') + echo('b') + echo('c'))));
    const ordered = echo('a') + echo('b', '"x"', 'depends_on = [component.a]');
    expect(await stack.apply(stackOf(ordered + echo('c', '"x"', 'depends_on = [component.b]')))).toMatchObject({
      changed: false,
    });
    const run = applied(await stack.apply(stackOf(removals)));
    expect(await stack.jobs(run, 'apply')).toEqual(['component.c', 'component.b', 'component.a']);
  });
});
