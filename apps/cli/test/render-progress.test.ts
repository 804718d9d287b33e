import stringWidth from 'string-width';
import { describe, expect, it } from 'vitest';
import type { ComponentStatus, Run, RunEvent } from '#contracts';
import { renderDiagnostics, renderPlan, table } from '#report';
import { RunProgress } from '../src/follow/progress.js';
import { renderLive } from '../src/follow/live-view.js';
import { renderOutputs } from '../src/render/outputs.js';
import { outcomeLines, renderRun } from '../src/render/run.js';
import { eventLines } from '../src/render/status.js';
import { added, changed, object, plain, planOf, resource } from './support/plans.js';

const running = (deployment: string) =>
  new RunProgress({ deployment, status: 'applying', rounds: 1, reason: null } as Run, 0);
const component = (name: string, status: ComponentStatus) =>
  ({ type: 'component', round: 1, component: name, status }) as const;
const step = (name: string, address: string, step: 'started' | 'finished'): RunEvent => ({
  type: 'resource',
  component: name,
  address,
  action: 'create',
  step,
});

describe('the live view', () => {
  it('shows each component with its time and the resource in flight', () => {
    const run = running('dev');
    run.record(component('component.net', 'applying'), 0);
    run.record(component('component.net', 'applied'), 4000);
    run.record(component('component.all', 'waiting'), 4000);
    run.record({ ...component('component.all', 'waiting'), gone: true }, 4000);
    run.record(component('component.db', 'applying'), 5000);
    for (const address of ['a.one', 'a.two', 'a.three']) run.record(step('component.db', address, 'started'), 5000);
    run.record(step('component.db', 'a.one', 'finished'), 6000);
    expect(plain(renderLive([run], { width: 80, height: 10 }, 70_000))).toMatchInlineSnapshot(`
      "dev 1m10s applying
        component.net  applied   4s
      ⠋ component.db   applying  1m05s  creating a.two and 1 more"
    `);
  });

  it('says which components wait for a worker', () => {
    const run = running('dev');
    for (const name of ['component.a', 'component.b']) run.record(component(name, 'applying'), 0);
    run.queued = new Set(['component.b']);
    expect(plain(renderLive([run], { width: 80, height: 10 }, 0))).toMatch(
      /component.a +applying.*\n +component.b +queued/,
    );
  });

  it.each([1, 2, 500])('fits %i large runs in any window, and keeps busy components in sight', (count) => {
    const runs = Array.from({ length: count }, (_, index) => running(`d${index}`));
    for (const run of runs) {
      for (let index = 0; index < 40; index++) run.record(component(`${'東'.repeat(30)}${index}`, 'waiting'), 0);
      run.record(component('component.busy', 'applying'), 0);
    }
    for (const height of [1, 2, 5, 16]) {
      const lines = renderLive(runs, { width: 40, height }, 0);
      expect(lines.length).toBeLessThanOrEqual(height);
      expect(Math.max(...lines.map((line) => stringWidth(line)))).toBeLessThan(40);
      if (height >= 5) expect(plain(lines)).toContain('component.busy');
    }
  });
});

describe('diagnostics', () => {
  it('underlines the range after tabs and wide characters', () => {
    const range = { filename: 'main.tfcomponent.hcl', start: { line: 14, column: 8 }, end: { line: 14, column: 13 } };
    const excerpt = { lines: ['\t"東" = var.x'], context: 'component "app"' };
    const lines = renderDiagnostics([
      { severity: 'error', summary: 'Not declared', detail: 'Declare it.', range, excerpt },
      { severity: 'warning', summary: 'Old', detail: '', resource: 'a.b', component: 'component.c', deployment: 'dev' },
    ]);
    expect(plain(lines)).toMatchInlineSnapshot(`
      "Warning: Old
        with a.b, in component.c, in deployment dev

      Error: Not declared
        on main.tfcomponent.hcl line 14, in component "app":
        14:   "東" = var.x
                     ^^^^^
      Declare it."
    `);
  });
});

it('lets no control character through from any field', () => {
  const bad = 'x\x1b[2J\x07\r\x9b\u202e\b';
  const position = { line: 1, column: 1 };
  const names = { address: bad, type: bad, name: bad, reason: bad, movedFrom: bad, deposed: bad };
  const diff = object('update', { [bad]: changed(bad, `${bad}\n${bad}`), json: added(JSON.stringify([bad])) });
  const plan = planOf([resource([bad], diff, { ...names, importing: { id: bad } })], {
    deferred: [{ component: bad, reason: bad }],
    outputs: [{ name: bad, diff: added({ kind: 'number', text: bad }) }],
  });
  plan.components[0]!.component = bad;
  const events: RunEvent[] = [
    { type: 'run', status: 'applying', round: 1, reason: bad },
    { ...component(bad, 'applying'), reason: bad },
    { type: 'resource', component: bad, address: bad, action: bad, step: 'started' },
    { type: 'resource', component: bad, address: `${bad}2`, action: bad, step: 'finished', id: bad },
  ];
  const progress = running(bad);
  for (const event of events) progress.record(event, 0);
  const run = {
    id: bad,
    deployment: bad,
    status: 'failed',
    reason: bad,
    createdAt: bad,
    providers: [],
    approvals: [],
    replace: [bad],
    include: [bad],
    exclude: [bad],
    stoppedBy: { actor: bad, comment: bad },
  };
  const source = { range: { filename: bad, start: position, end: position }, excerpt: { lines: [bad], context: bad } };

  const lines = [
    ...renderPlan(plan, bad),
    ...events.flatMap((event) => eventLines(bad, event)),
    ...renderLive([progress], { width: 500, height: 10 }, 0),
    ...renderRun({ ...run, components: [events[1]] } as unknown as Run),
    ...renderDiagnostics([
      { severity: 'error', summary: bad, detail: bad, component: bad, deployment: bad, ...source },
    ]),
    ...renderOutputs({ [bad]: { sensitive: false, type: 'dynamic', value: { [bad]: [bad, `${bad}\n${bad}\n`] } } }),
    ...table(['NAME'], [[bad]], ''),
  ];
  const withoutColours = lines.join('').replace(/\p{Cc}\[\d+m/gu, '');
  expect(withoutColours).not.toMatch(/[\p{Cc}\u202e]/u);
  expect(withoutColours).toContain('x\\u001b[2J\\u0007\\r\\u009b\\u202e');
});

it('counts what an apply forgot', () => {
  const changes = [{ component: 'component.a', address: 'a.one', actions: ['forget'] }];
  const run = {
    id: 'run-1',
    deployment: 'dev',
    status: 'applied',
    changed: true,
    changes,
    components: [],
    include: [],
    exclude: [],
  };
  expect(plain(outcomeLines(run as unknown as Run))).toBe(
    'dev: applied, 0 added, 0 changed, 0 destroyed, 1 forgotten (run-1)',
  );
});
