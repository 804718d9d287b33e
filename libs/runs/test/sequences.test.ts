import fc from 'fast-check';
import { expect, it } from 'vitest';
import { isFinal, ProblemError } from '#contracts';
import { obstacleToPlanning } from '../src/admission.js';
import { keepsAutoApprove } from '../src/approval.js';
import type { Decision, LifecycleEvent, RoundOutcome } from '../src/events.js';
import type { RunFacts } from '../src/facts.js';
import { ALL_RUN_KINDS, RUN_KINDS } from '../src/kinds.js';
import { decide } from '../src/run-machine.js';
import { HOLD, LOCK, runWith } from './support.js';

const OUTCOMES: RoundOutcome[] = ['published', 'published', 'deferred', 'outdated', 'incomplete', 'unpublished'];
const ACTIONS = [
  'start',
  'start',
  'approve',
  'approve',
  'discard',
  'cancel',
  'supersede',
  'lock',
  'hold',
  'restore',
  'restoreState',
] as const;

const step = fc.record({
  action: fc.oneof(
    { arbitrary: fc.constant('pass' as const), weight: 6 },
    { arbitrary: fc.constantFrom(...ACTIONS), weight: 2 },
  ),
  which: fc.nat(20),
  kind: fc.constantFrom(...ALL_RUN_KINDS),
  flag: fc.boolean(),
  rulesPass: fc.boolean(),
  actor: fc.constantFrom('author', 'approver'),
  outcome: fc.constantFrom(...OUTCOMES),
});
type Step = typeof step extends fc.Arbitrary<infer Value> ? Value : never;

type Run = { -readonly [Key in keyof RunFacts]: RunFacts[Key] } & { baseRevision: number; approver?: string | null };

/** One deployment, as a server would keep it. It judges each apply by what it saw itself, not by the policy's code. */
class World {
  readonly runs: Run[] = [];
  readonly violations: string[] = [];
  readonly applied = new Set<string>();
  readonly #deployment = { ...runWith().deployment };
  /** By run and round: whether the plan changes anything, and who or what said yes. */
  readonly #plans = new Map<string, { changed: boolean; rulesPass: boolean; people: string[] }>();
  #revision = 0;
  #isHeld = false;

  constructor(
    private readonly machine: typeof decide,
    private readonly separateApprover: boolean,
  ) {}

  take({ action, which, kind, flag, actor, ...rest }: Step) {
    const unfinished = this.runs.filter(({ status }) => !isFinal(status));
    if (action === 'start') {
      const autoApprove = kind === 'push' || (flag && keepsAutoApprove(kind));
      const id = `run-${String(this.runs.length).padStart(3, '0')}`;
      this.runs.push({ ...runWith({ id, kind, autoApprove, status: 'queued', round: 0 }), baseRevision: 0 });
    } else if (action === 'lock') this.#deployment.lock = flag ? LOCK : null;
    else if (action === 'hold') this.#setHold(flag);
    else if (action === 'restoreState') this.#revision += this.#deployment.activeRunId ? 0 : 1;
    else if (action === 'restore') {
      this.#deployment.restored = true;
      for (const run of unfinished) if (RUN_KINDS[run.kind].applies) this.#send(run, { type: 'restore' });
    } else if (unfinished.length > 0) {
      const run = unfinished[which % unfinished.length]!;
      if (action === 'pass') this.#pass(run, { changed: which % 5 > 0, ...rest });
      else if (action === 'supersede') this.#send(run, { type: 'supersede', reason: 'A newer commit.' });
      else this.#tell(run, action, actor, flag);
    }
  }

  /** Once nothing is in their way and a person approves, all runs end. */
  settle() {
    this.#deployment.lock = null;
    this.#setHold(false);
    for (let turns = 0; turns < 8 * this.runs.length; turns++) {
      for (const run of this.runs.filter(({ status }) => !isFinal(status))) {
        this.#pass(run, { changed: true, rulesPass: false, outcome: 'published' });
        if (run.status === 'awaiting_approval') this.#tell(run, 'approve', 'approver', false);
      }
    }
    for (const { id, status } of this.runs) if (!isFinal(status)) this.violations.push(`stuck: ${id} is ${status}`);
    if (this.#deployment.activeRunId) this.violations.push('stuck: the deployment is still taken');
  }

  #setHold(isHeld: boolean) {
    if (this.#isHeld && !isHeld) for (const run of this.runs) run.wasAtRisk = ['thing'];
    this.#isHeld = isHeld;
    for (const run of this.runs) if (isHeld && run.status === 'applying') this.#send(run, { type: 'hold' });
  }

  #tell(run: Run, type: 'approve' | 'discard' | 'cancel', actor: string, force: boolean) {
    const plan = this.#plans.get(`${run.id} ${run.round}`);
    if (type === 'approve' && run.status === 'awaiting_approval') plan?.people.push(actor);
    const hold = this.#isHeld ? HOLD : undefined;
    try {
      this.#send(run, { type, actor, force, hold, wasApproved: run.approver !== undefined });
    } catch (error) {
      if (!(error instanceof ProblemError)) throw error;
    }
  }

  #pass(run: Run, { changed, rulesPass, outcome }: { changed: boolean; rulesPass: boolean; outcome: RoundOutcome }) {
    const earlier = this.runs.filter(({ id, status }) => id < run.id && status === 'queued');
    const facts = { hold: this.#isHeld ? HOLD : undefined, earlier };
    if (run.status === 'queued') {
      const obstacle = obstacleToPlanning(this.#factsOf(run), facts);
      if (!obstacle) run.baseRevision = this.#revision;
      this.#send(run, typeof obstacle === 'object' ? obstacle : { type: 'start' });
    } else if (run.status === 'planning') {
      if (run.baseRevision !== this.#revision) return this.#send(run, { type: 'stateChange' });
      if (run.kind === 'push')
        return this.#send(run, this.#deployment.lock ? { type: 'fail' } : { type: 'push', summary: '' });
      this.#plans.set(`${run.id} ${run.round}`, { changed, rulesPass, people: [] });
      run.approver = undefined;
      this.#send(run, { type: 'plan', changed, rules: { approved: rulesPass } });
    } else if (run.status === 'applying') {
      run.baseRevision = ++this.#revision;
      this.#send(run, { type: 'endRound', outcome, deferred: [] });
    } else
      this.#send(run, { type: 'admit', facts, approved: { approver: run.approver ?? null, creations: ['thing'] } });
  }

  #factsOf(run: Run): RunFacts {
    const stack = { name: 'shop', separateApprover: this.separateApprover };
    return { ...run, stack, deployment: this.#deployment, isStale: run.baseRevision !== this.#revision };
  }

  #send(run: Run, event: LifecycleEvent) {
    const { effects, ...state } = this.machine(this.#factsOf(run), event);
    if (state.status === 'applying' && run.status !== 'applying') this.#judgeApply(run);
    for (const effect of effects) {
      if (effect.type === 'takeDeployment') this.#deployment.activeRunId = run.id;
      if (effect.type === 'releaseDeployment' && this.#deployment.activeRunId === run.id)
        this.#deployment.activeRunId = null;
      if (effect.type === 'recordApproval') run.approver = effect.approver;
      if (effect.type === 'withdrawApproval') run.approver = undefined;
      if (effect.type === 'setWasAtRisk') run.wasAtRisk = effect.addresses;
      if (effect.type === 'trustRestoredState') this.#deployment.restored = false;
    }
    Object.assign(run, state);
  }

  #judgeApply({ id, round, kind, autoApprove, baseRevision }: Run) {
    const key = `${id} ${round}`;
    const { changed, rulesPass, people } = this.#plans.get(key) ?? { changed: true, rulesPass: false, people: [] };
    const isAutomatic = !this.separateApprover && (autoApprove || (rulesPass && ['apply', 'rollback'].includes(kind)));
    const isByPerson = people.some((actor) => !this.separateApprover || actor !== 'author');
    const checks = {
      'without approval': !RUN_KINDS[kind].applies || (changed && !isAutomatic && !isByPerson),
      twice: this.applied.has(key),
      'during a hold': this.#isHeld,
      'during a lock': this.#deployment.lock !== null,
      'beside another run': this.runs.some(({ status }) => status === 'applying'),
      'on a changed state': baseRevision !== this.#revision,
    };
    for (const [what, isSo] of Object.entries(checks)) if (isSo) this.violations.push(`applied ${what}: ${key}`);
    this.applied.add(key);
  }
}

const sequences = fc.sample(fc.tuple(fc.boolean(), fc.array(step, { minLength: 20, maxLength: 120, size: 'max' })), {
  seed: 1,
  numRuns: 1200,
});

function play(machine: typeof decide, [separateApprover, steps]: (typeof sequences)[number]) {
  const world = new World(machine, separateApprover);
  for (const each of steps) world.take(each);
  world.settle();
  return world;
}

it('never applies without an approval, twice, or during a hold or lock, and leaves no run stuck', () => {
  const worlds = sequences.map((sequence) => play(decide, sequence));
  expect(worlds.flatMap(({ violations }) => violations)).toEqual([]);
  expect(worlds.reduce((sum, { applied }) => sum + applied.size, 0)).toBeGreaterThan(500);
  expect(new Set(worlds.flatMap(({ runs }) => runs.map(({ status }) => status))).size).toBe(6);
});

it.each<[string, (run: RunFacts, event: LifecycleEvent) => Decision]>([
  [
    'applied without approval',
    (run, event) => decide({ ...run, stack: { ...run.stack, separateApprover: false } }, event),
  ],
  ['applied during a lock', (run, event) => decide({ ...run, deployment: { ...run.deployment, lock: null } }, event)],
  [
    'applied during a hold',
    (run, event) => decide(run, event.type === 'admit' ? { ...event, facts: { earlier: [] } } : event),
  ],
  [
    'applied twice',
    (run, event) => ({ ...decide(run, event), ...(event.type === 'endRound' && { status: 'approved' }) }),
  ],
  ['stuck', (run, event) => ({ ...decide(run, event), ...(event.type === 'cancel' && { effects: [] }) })],
])('would find a machine that has "%s"', (violation, faulty) => {
  expect(
    sequences.some((sequence) => play(faulty, sequence).violations.some((each) => each.startsWith(violation))),
  ).toBe(true);
});
