import { attempt, Blocked, childAddress, type Instance, rootScope } from '#compiler';
import type { ComponentProgress, Deferral, Diagnostic, NamedValue, Omission, RoundPlan } from '#contracts';
import { type Address, formatAddress, parseAddress } from '#stacks';
import { claimOf } from './claims.js';
import { ComponentPlans, PLANNED_TOPIC, type PlanResult } from './component-plans.js';
import { awaitedBy } from './dependencies.js';
import { Findings } from './findings.js';
import { chainLengths, dependenciesFirst } from './graph.js';
import { expand, type Expansion } from './instances.js';
import { JobBoard } from './job-board.js';
import { keptOutputs, withKept } from './kept-outputs.js';
import {
  type DeploymentState,
  isUnfinished,
  type JobRequest,
  type RoundJobs,
  type RunSetting,
  type Schedule,
} from './model.js';
import { MoveChecks } from './move-checks.js';
import { type Moves, withMoves } from './moves.js';
import { deferredRemovals, orderSteps, type PlannedStep } from './ordering.js';
import { requireReplaceable, requireReplaced } from './replacements.js';
import { describeRound, outputChanges } from './round-plan.js';
import { covers, leftOutDependants, movedUnplanned, type Selection, stranding } from './selection.js';
import { checkVariables, plannedStackOutputs } from './stack-outputs.js';
import { ownJobs, type Superseded, SupersededPlans } from './superseded.js';
import { checkProviderKeys, unreadValues } from './unread-values.js';
import { noProgress } from './progress.js';

const MAX_INSTANCES = 5000;

export interface RoundInput extends DeploymentState {
  readonly number: number;
  readonly jobs: RoundJobs;
  readonly storedOutputs: readonly NamedValue[];
  /** Those of the run. `stored` is as they leave it. */
  readonly moves?: Moves;
  /** Set for a rollback. */
  readonly superseded?: Superseded;
}

export interface Decision<Outcome> {
  readonly requests: readonly JobRequest[];
  readonly components: readonly ComponentProgress[];
  readonly diagnostics: readonly Diagnostic[];
  readonly outcome: { readonly kind: 'pending' | 'failed' } | Outcome;
}

export type PlanningDecision = Decision<{
  readonly kind: 'planned';
  readonly plan: RoundPlan;
  readonly schedule: Schedule;
  /** The stack's outputs as planned. None if another round has to follow. */
  readonly outputs?: readonly NamedValue[];
}>;

/** Given the jobs that a round has so far, what happens next? */
export function planRound(run: RunSetting, round: RoundInput): PlanningDecision {
  return new PlanningPass(run, round).decide();
}

class PlanningPass {
  readonly #board: JobBoard;
  readonly #plans: ComponentPlans;
  readonly #moves: MoveChecks;
  readonly #superseded?: SupersededPlans;
  readonly #findings = new Findings();
  readonly #steps: PlannedStep[] = [];
  readonly #dependencies = new Map<string, string[]>();
  /** The components whose plans left resources to a later round. */
  readonly #deferrals = new Map<string, Deferral>();
  readonly #omitted: Omission[] = [];
  /** The stored instances that a partial run leaves out. */
  readonly #excluded = new Map<string, Address>();
  #dependantsOf: ((component: string) => string[]) | undefined;
  #keptOutputs: readonly NamedValue[] | undefined;
  #chainLengthOf: ((component: string) => number) | undefined;

  constructor(
    private readonly run: RunSetting,
    private readonly round: RoundInput,
  ) {
    this.#superseded = round.superseded && new SupersededPlans(round.superseded, round);
    this.#board = new JobBoard(round.superseded ? ownJobs(round.jobs) : round.jobs);
    this.#plans = new ComponentPlans(run, round, this.#board);
    this.#moves = new MoveChecks(run, this.#board, round.moves);
  }

  decide(): PlanningDecision {
    const { destroy, configuration } = this.run;
    const { selection } = this.round;
    const expansion = destroy ? undefined : expand(this.#plans.planned, rootScope(configuration.root), selection);
    if (selection) this.#findings.try(undefined, () => this.#exclude(selection, expansion));
    if (this.#findings.failed)
      return { requests: [], components: [], diagnostics: this.#findings.diagnostics, outcome: { kind: 'failed' } };

    if (this.round.moves) this.#findings.try(undefined, () => requireReplaceable(this.round));
    const live = expansion ? this.#planLive(expansion) : new Set<string>();
    for (const component of this.round.stored.keys()) this.#planStored(component, live.has(component));
    const outputs = this.#findings.try(undefined, () => this.#stackOutputs(expansion));

    const requests = [...this.#board.requests(this.#chainLengthOf), ...(this.#superseded?.requests() ?? [])];
    const pending = requests.length > 0 || [...this.round.jobs.values()].some(isUnfinished);
    if (!pending && this.#findings.waiting) throw new Error('The plan waits for something that no job will give');
    // After the requests are taken, so that a question which only this asks starts no job.
    if (expansion) this.#explainDeferred(expansion);
    const outcome =
      pending || this.#findings.failed ? ({ kind: pending ? 'pending' : 'failed' } as const) : this.#conclude(outputs);
    return {
      requests,
      components: [...this.#findings.components.values()].map((progress) => this.#withDependencies(progress)),
      diagnostics: this.#findings.diagnostics,
      outcome,
    };
  }

  /** Finds what those wait for whose dependencies are not all known, in place of another block's reason. */
  #explainDeferred({ scopes, instances, blocked }: Expansion): void {
    const { components } = this.#findings;
    const explain = (component: string, deferred: Parameters<typeof awaitedBy>[1]): void => {
      if (components.get(component)?.status !== 'deferred' || this.#dependencies.has(component)) return;
      const awaited = awaitedBy(this.#plans.planned, deferred);
      this.#dependencies.set(component, [...awaited.instances, ...awaited.blocks]);
      const block = awaited.blocks.find((each) => components.get(each)?.status === 'deferred');
      if (block)
        components.set(component, {
          component,
          status: 'deferred',
          reason: `it depends on ${block}, which is deferred`,
        });
    };
    if (![...components.values()].some(({ status }) => status === 'deferred')) return;
    for (const instance of instances) explain(formatAddress(instance.address), instance);
    for (const scope of scopes) {
      for (const call of [...scope.declarations.components.values(), ...scope.declarations.stacks.values()]) {
        const address = formatAddress(childAddress(scope, call));
        if (blocked.has(address)) explain(address, { call, scope });
      }
    }
  }

  #withDependencies(progress: ComponentProgress): ComponentProgress {
    const { component } = progress;
    const dependencies = this.#dependencies.get(component) ?? this.round.stored.get(component)?.dependencies ?? [];
    return { ...progress, dependsOn: [...dependencies] };
  }

  #exclude(selection: Selection, expansion: Expansion | undefined): void {
    const { stored, settled } = this.round;
    const { instances = [], blocked = [], leftOut = { blocks: [], instances: [] } } = expansion ?? {};
    const parse = (component: string): Address => parseAddress(component) ?? [];
    selection.requireMatches(
      [...instances.map(({ address }) => address), ...leftOut.instances, ...[...stored.keys(), ...settled].map(parse)],
      [...leftOut.blocks, ...[...blocked].map(([block]) => parse(block))],
    );

    for (const [component, { dependencies, moving }] of stored) {
      const address = parse(component);
      if (selection.has(address)) continue;
      if (moving) throw movedUnplanned(component);
      this.#excluded.set(component, address);
      this.#steps.push({ component, action: 'leave', dependencies, removed: false });
    }
    const applied = [...this.#excluded.values()];
    const unapplied = [...leftOut.blocks, ...leftOut.instances].filter(
      (address) => !this.#excluded.has(formatAddress(address)) && !applied.some((each) => covers(address, each)),
    );
    for (const address of [...applied, ...unapplied])
      this.#omitted.push({ component: formatAddress(address), reason: 'excluded' });
    this.#dependantsOf = leftOutDependants(stored, (component) => this.#excluded.has(component));
  }

  #stackOutputs(expansion: Expansion | undefined): readonly NamedValue[] {
    const { planned, current, omissions } = this.#plans;
    const { destroy } = this.run;
    const { selection, storedOutputs } = this.round;
    const kept = selection && keptOutputs(destroy ? current : planned, selection, omissions, destroy);
    this.#keptOutputs = kept && storedOutputs.filter(({ name }) => kept.has(name));
    // An unread value may need a component that a selection leaves out.
    const checks = expansion && !selection ? unreadValues(expansion) : [];
    const computed = destroy ? [] : plannedStackOutputs(planned, this.round, this.#board, omissions, { kept, checks });
    return withKept(computed, this.#keptOutputs);
  }

  #planLive({ scopes, instances, blocked }: Expansion): Set<string> {
    const { planned } = this.#plans;
    for (const scope of scopes) this.#findings.try(undefined, () => checkVariables(planned, scope));
    if (!this.round.selection) this.#findings.try(undefined, () => checkProviderKeys(planned, scopes));

    const byAddress = new Map(instances.map((instance) => [formatAddress(instance.address), instance]));
    if (instances.length > MAX_INSTANCES) {
      this.#findings.blocked(undefined, tooMany(instances.length));
      return new Set(byAddress.keys());
    }
    for (const [component, instance] of byAddress) {
      const found = attempt(() => this.#plans.dependencies(instance));
      if (!(found instanceof Blocked)) this.#dependencies.set(component, [...found.keys()]);
    }
    const dependenciesOf = (component: string): string[] => this.#dependencies.get(component) ?? [];
    const ordered = dependenciesFirst(byAddress.keys(), dependenciesOf);
    this.#chainLengthOf = chainLengths(ordered, dependenciesOf);
    for (const component of ordered) {
      const instance = byAddress.get(component);
      if (!instance || this.round.settled.has(component) || this.#leavesOut(component, instance)) continue;
      const plan = this.#track(component, () => this.#moves.live(instance.address, () => this.#plans.live(instance)));
      if (plan?.deferral) this.#deferrals.set(component, { component, ...plan.deferral });
      if (plan)
        this.#steps.push({
          component,
          action: plan.changed ? 'apply' : 'keep',
          dependencies: dependenciesOf(component),
          removed: false,
        });
    }
    // A removed block may not name a declared instance, even one that has no state yet.
    const removes = scopes.some(({ declarations }) => declarations.removed.length > 0);
    for (const component of removes ? byAddress.keys() : []) {
      if (!this.round.stored.has(component)) this.#planStored(component, true);
    }
    for (const [block, obstacle] of blocked) this.#findings.blocked(block, obstacle);
    return new Set(byAddress.keys());
  }

  /** Also true while that is not known. */
  #leavesOut(component: string, instance: Instance): boolean {
    const omitted = attempt(() => this.#plans.omissions.of(instance));
    if (omitted instanceof Blocked) {
      // It is not listed yet, since most such instances never will be.
      this.#findings.blocked(undefined, omitted);
    } else if (omitted) {
      const dependencies = this.#dependencies.get(component) ?? [];
      this.#steps.push({ component, action: 'leave', uses: omitted.uses, dependencies, removed: false });
      this.#omitted.push({ component, reason: omitted.reason });
    }
    return omitted !== undefined;
  }

  #planStored(component: string, isLive: boolean): void {
    if (this.#excluded.has(component)) return;
    const { destroy, configuration } = this.run;
    const scope = rootScope(configuration.root);
    const address = parseAddress(component) ?? [];
    const facts = destroy ? this.#plans.current : this.#plans.planned;
    const claim = attempt(() => claimOf(facts, address, scope, destroy ? 'destroy' : 'live'));
    const isDestroyed = !(claim instanceof Blocked) && claim.action === 'destroy';
    const stranded = (isDestroyed && this.#dependantsOf?.(component)) || [];
    if (stranded.length > 0) {
      this.#findings.blocked(component, stranding(component, stranded));
    } else if (claim instanceof Blocked) {
      // A live instance goes ahead although a removed block's keys are not known yet.
      if (!isLive || claim.obstacle.kind !== 'deferred') this.#findings.blocked(component, claim);
    } else if (claim.action === 'live') {
      return;
    } else if (this.round.stored.get(component)?.resources === 0) {
      this.#steps.push({ component, action: 'drop', dependencies: [], removed: true });
    } else if ('instance' in claim) {
      this.#planRemoval(claim.instance, claim.action);
    } else if (this.#superseded && !claim.login) {
      this.#planSuperseded(component, this.#superseded);
    } else {
      this.#findings.blocked(component, this.#moves.unclaimed(component) ?? unclaimed(component, claim.login));
    }
  }

  #planRemoval(instance: Instance, mode: 'destroy' | 'forget'): void {
    const component = formatAddress(instance.address);
    this.#addRemoval(
      component,
      this.#track(component, () => this.#plans.removal(instance, mode)),
    );
  }

  #planSuperseded(component: string, plans: SupersededPlans): void {
    const plan = this.#findings.track(component, plans.board, () => {
      const removal = plans.removal(component);
      if (!removal) throw unclaimed(component);
      return removal;
    });
    this.#addRemoval(component, plan);
  }

  #addRemoval(component: string, plan: PlanResult | undefined): void {
    if (plan) this.#steps.push({ component, action: plan.changed ? 'apply' : 'drop', dependencies: [], removed: true });
  }

  #track(component: string, work: () => PlanResult): PlanResult | undefined {
    return this.#findings.track(component, this.#board, () => requireReplaced(component, work(), this.round.replace));
  }

  #conclude(outputs: readonly NamedValue[] | undefined): PlanningDecision['outcome'] {
    const { stored, storedOutputs, jobs, number } = this.round;
    const { components } = this.#findings;
    const blocked = [...components.values()].flatMap(
      ({ component, status, reason = '' }) =>
        this.#deferrals.get(component) ?? (status === 'deferred' ? [{ component, reason }] : []),
    );
    const held = deferredRemovals(this.#steps, blocked, stored);
    for (const deferral of held) components.set(deferral.component, { ...deferral, status: 'deferred' });
    const deferred = [...blocked, ...held];
    if (!outputs && deferred.length === 0)
      deferred.push({ component: 'outputs', reason: 'they are not known until apply' });

    const steps = orderSteps(
      this.#steps.filter(({ component }) => components.get(component)?.status !== 'deferred'),
      stored,
    );
    if (deferred.length > 0 && !steps.some(({ action }) => action === 'apply')) {
      this.#findings.report([noProgress(deferred, 'Nothing is left to apply that would change this.')]);
      return { kind: 'failed' };
    }
    const decisive = [...jobs.values()].flatMap(({ spec }) =>
      spec.kind === 'evaluate' && spec.questions[0]?.startsWith(PLANNED_TOPIC) ? spec.compiled.uses : [],
    );
    const schedule = { steps, deferred, decisive, keptOutputs: this.#keptOutputs };
    return {
      kind: 'planned',
      schedule,
      outputs: deferred.length === 0 ? outputs : undefined,
      plan: withMoves(
        {
          ...describeRound(number, schedule, jobs, outputs ? outputChanges(storedOutputs, outputs) : []),
          omitted: this.#omitted,
        },
        this.round.moves,
      ),
    };
  }
}

function tooMany(count: number): Blocked {
  const detail = `This deployment has ${count} component instances, and may have ${MAX_INSTANCES}. Split it into several.`;
  return new Blocked({
    kind: 'failed',
    diagnostics: [{ severity: 'error', summary: 'Too many component instances', detail }],
  });
}

function unclaimed(component: string, login = false): Blocked {
  const cause = login ? 'it is now a login component, which has no state' : 'the configuration no longer declares it';
  const detail =
    `${component} has resources, but ${cause}. If they have a new address, add a moved block with from = ${component} ` +
    'and that address as "to". Otherwise add a removed block with the same "from" to destroy them, or with ' +
    'lifecycle { destroy = false } as well to forget them.';
  return new Blocked({
    kind: 'failed',
    diagnostics: [{ severity: 'error', summary: 'Unclaimed component instance', detail, component }],
  });
}
