import { readFile } from 'node:fs/promises';
import { describe, expect, it } from 'vitest';
import { isFinal, JobKind, ProblemError, RunStatus } from '#contracts';
import type { EventType, LifecycleEvent } from '../src/events.js';
import { IllegalTransition } from '../src/illegal-transition.js';
import { decideJob, JOB_TRANSITIONS, type JobEvent, type JobState } from '../src/job-machine.js';
import { ALL_RUN_KINDS, RUN_KINDS } from '../src/kinds.js';
import { decide, RUN_TRANSITIONS } from '../src/run-machine.js';
import { CLEAR, HOLD, runWith } from './support.js';

const FAILED_ROLLOUT = {
  group: 'all',
  failureTolerance: 0,
  eagerPlan: true,
  others: [{ id: 'run-4', deployment: 'dev', status: 'failed', round: 1, isBlocked: false }],
} as const;
const approved = { approver: null, creations: ['component.app.thing.a'] };

const EVENTS: Record<EventType, object[]> = {
  wait: [{ reason: 'A worker.' }],
  start: [{}],
  abandon: [{ reason: 'Outdated.' }],
  stateChange: [{}],
  plan: [
    { changed: false },
    { changed: true },
    { changed: true, rules: { approved: true } },
    { changed: true, deniedBy: ['tags'] },
  ],
  policyChange: [{ policies: ['tags'] }],
  override: [{ actor: 'admin', reason: 'An emergency.' }],
  push: [{ summary: 'Stored.' }],
  admit: [CLEAR, { ...CLEAR, hold: HOLD }, { ...CLEAR, rollout: FAILED_ROLLOUT }].map((facts) => ({ facts, approved })),
  endRound: ['incomplete', 'deferred', 'outdated', 'unpublished', 'published'].map((outcome) => ({
    outcome,
    deferred: [],
  })),
  fail: [{}],
  hold: [{}],
  restore: [{}],
  supersede: [{ reason: 'A newer commit.' }],
  approve: [{ actor: 'approver', wasApproved: false }],
  discard: [{ actor: 'approver' }],
  cancel: [{ actor: 'approver', force: false }],
};

const SITUATIONS = [
  {},
  { round: 2 },
  { round: 10 },
  { isStale: true },
  { stop: 'interrupt' },
  { denied: true },
  { deployment: { restored: true } },
] as const;

const edgesOf = (table: Record<string, Partial<Record<string, readonly string[]>>>) =>
  Object.entries(table).flatMap(([from, events]) =>
    Object.entries(events).flatMap(([event, targets = []]) => targets.map((to) => ({ from, event, to }))),
  );
const linesOf = (table: Parameters<typeof edgesOf>[0]) =>
  edgesOf(table).map(({ from, event, to }) => `${from} ${event} ${to}`);

describe('every status, event and kind of run', () => {
  const cases = RunStatus.options.flatMap((status) =>
    ALL_RUN_KINDS.flatMap((kind) =>
      SITUATIONS.flatMap((situation) =>
        Object.entries(EVENTS).flatMap(([type, samples]) =>
          samples.map((sample) => ({
            run: runWith({ status, kind, ...situation, ...(status === 'queued' && { round: 0 }) }),
            event: { type, ...sample } as LifecycleEvent,
          })),
        ),
      ),
    ),
  );
  const outcomes = cases.map(({ run, event }) => {
    try {
      return { run, event, decision: decide(run, event) };
    } catch (error) {
      return { run, event, error };
    }
  });
  const decided = outcomes.flatMap(({ run, event, decision }) => (decision ? [{ run, event, decision }] : []));

  it('takes each transition of the table, and no other', () => {
    const taken = decided.map(({ run, event, decision }) => `${run.status} ${event.type} ${decision.status}`);
    expect(new Set(taken)).toEqual(new Set(linesOf(RUN_TRANSITIONS)));
  });

  it("throws for the rest: a problem for a person's word, and an illegal transition for the server's", () => {
    const wrong = outcomes.filter(({ run, event, error }) => {
      const isOfOtherKind =
        event.type === (run.kind === 'push' ? 'plan' : 'push') ||
        (event.type === 'restore' && !RUN_KINDS[run.kind].applies);
      const isRefused = event.type === (run.denied ? 'approve' : 'override');
      if (RUN_TRANSITIONS[run.status][event.type] && !isOfOtherKind && !isRefused) return error !== undefined;
      return !(error instanceof ('actor' in event ? ProblemError : IllegalTransition));
    });
    expect(wrong).toEqual([]);
  });

  it('ends a run that only plans with its plan', () => {
    const plans = decided.filter(
      ({ run }) => !RUN_KINDS[run.kind].applies && ['queued', 'planning'].includes(run.status),
    );
    const reached = new Set(plans.map(({ decision }) => decision.status));
    expect(reached).toEqual(new Set(['queued', 'planning', 'planned', 'failed', 'stale', 'cancelled']));
  });

  it('cleans up and lets go of the deployment whenever it ends a run', () => {
    const endings = decided.filter(({ decision }) => isFinal(decision.status));
    const lastEffects = endings.map(({ decision }) =>
      decision.effects
        .slice(-2)
        .map(({ type }) => type)
        .join(),
    );
    expect(new Set(lastEffects)).toEqual(new Set(['cleanUp,releaseDeployment']));
  });
});

describe('every status, event and kind of job', () => {
  const events: JobEvent[] = [
    { type: 'claim' },
    { type: 'cancel' },
    ...(['evaluated', 'planned', 'applied', 'failed'] as const).map(
      (outcome) => ({ type: 'report', outcome }) as const,
    ),
    ...[1, 3].flatMap((attempt) =>
      [null, 'kill' as const].map((stop) => ({ type: 'expire', attempt, stop, fetchedPlan: false }) as const),
    ),
  ];

  it('takes each transition of the table, and throws for the rest', () => {
    const taken = new Set<string>();
    for (const status of Object.keys(JOB_TRANSITIONS) as JobState[]) {
      for (const [kind, event] of JobKind.options.flatMap((each) => events.map((one) => [each, one] as const))) {
        if (JOB_TRANSITIONS[status][event.type])
          taken.add(`${status} ${event.type} ${decideJob({ kind, status }, event)}`);
        else expect(() => decideJob({ kind, status }, event)).toThrow(IllegalTransition);
      }
    }
    expect(taken).toEqual(new Set(linesOf(JOB_TRANSITIONS)));
  });

  it.each<[JobKind, JobEvent, JobState]>([
    ['apply', { type: 'expire', attempt: 1, stop: null, fetchedPlan: true }, 'lost'],
    ['apply', { type: 'expire', attempt: 1, stop: null, fetchedPlan: false }, 'queued'],
    ['apply', { type: 'expire', attempt: 1, stop: 'drain', fetchedPlan: false }, 'lost'],
    ['apply', { type: 'cancel' }, 'running'],
    ['apply', { type: 'report', outcome: 'planned' }, 'failed'],
    ['plan', { type: 'expire', attempt: 2, stop: null, fetchedPlan: false }, 'queued'],
    ['plan', { type: 'expire', attempt: 3, stop: null, fetchedPlan: false }, 'lost'],
    ['evaluate', { type: 'expire', attempt: 1, stop: 'interrupt', fetchedPlan: false }, 'lost'],
  ])('a running %s job, given %j, is %s', (kind, event, status) => {
    expect(decideJob({ kind, status: 'running' }, event)).toBe(status);
  });
});

/** Events that leave the status as it is are left out. */
function diagramOf(table: Parameters<typeof edgesOf>[0]) {
  const arrows = new Map<string, string[]>();
  for (const { from, event, to } of edgesOf(table).filter((edge) => edge.from !== edge.to))
    arrows.set(`${from} --> ${to}`, [...(arrows.get(`${from} --> ${to}`) ?? []), event]);
  const lines = [...arrows].map(([arrow, events]) => `  ${arrow}: ${events.join(', ')}`);
  return ['```mermaid', 'stateDiagram-v2', '  [*] --> queued', ...lines, '```'].join('\n');
}

it("keeps the architecture's two diagrams equal to the tables: to write them, add --update", async () => {
  const page = await readFile(new URL('../../../docs/architecture.md', import.meta.url), 'utf8');
  const diagrams = [RUN_TRANSITIONS, JOB_TRANSITIONS].map(diagramOf);
  const written = page.replaceAll(/```mermaid\n[^`]*```/g, () => diagrams.shift()!);
  expect(diagrams).toEqual([]);
  await expect(written).toMatchFileSnapshot('../../../docs/architecture.md');
});

it('has the kinds and statuses that the database has', async () => {
  const schema = await readFile(new URL('../../../prisma/schema/execution.prisma', import.meta.url), 'utf8');
  const valuesOf = (name: string) => new RegExp(`enum ${name} {([^}]*)}`).exec(schema)![1]!.trim().split(/\s+/).sort();
  expect(valuesOf('RunKind')).toEqual(ALL_RUN_KINDS.toSorted());
  expect(valuesOf('RunStatus')).toEqual(Object.keys(RUN_TRANSITIONS).sort());
  expect(valuesOf('JobStatus')).toEqual(Object.keys(JOB_TRANSITIONS).sort());
});
