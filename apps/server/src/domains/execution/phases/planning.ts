import { Injectable } from '@nestjs/common';
import type { Diagnostic, NamedValue, RoundPlan } from '#contracts';
import {
  checkApproval,
  planRound,
  refreshRound,
  repeatedRound,
  replacementsByComponent,
  type Schedule,
  Selection,
} from '#planner';
import { needsApproval, rulesMayApprove } from '#runs';
import { DeploymentStore, InstanceRecords } from '../../deployments/index.js';
import type { OpenRun } from '../machine/open-run.js';
import type { Jobs } from '../store/job-store.js';
import { Rounds } from '../store/rounds.js';
import { ChangeTracker } from './change-tracker.js';
import { Moving } from './moving.js';
import { PolicyGate } from './policy-gate.js';
import { PublishedPreview } from './published-preview.js';
import { Pushing } from './pushing.js';
import { RunJobs } from './run-jobs.js';
import { SupersededSettings } from './superseded-settings.js';

/** From `planning` to a plan that is final, approved or waiting for a person. */
@Injectable()
export class Planning {
  constructor(
    private readonly jobs: RunJobs,
    private readonly changes: ChangeTracker,
    private readonly deployments: DeploymentStore,
    private readonly records: InstanceRecords,
    private readonly rounds: Rounds,
    private readonly published: PublishedPreview,
    private readonly pushing: Pushing,
    private readonly moving: Moving,
    private readonly superseded: SupersededSettings,
    private readonly policies: PolicyGate,
  ) {}

  async advance(run: OpenRun): Promise<void> {
    const { tx, row, report } = run;
    if (run.facts.isStale) return run.send({ type: 'stateChange' });

    const jobs = await this.jobs.load(run);
    const stored = await this.records.present(tx, row.deploymentId);
    if (jobs.size === 0) await this.policies.prepare(run);
    const asStored = {
      number: row.round,
      jobs,
      stored,
      selection: Selection.of(row),
      tracking: await this.changes.tracking(run, stored),
      settled: new Set(report.settled),
      storedOutputs: this.deployments.outputsOf(row.deployment),
      replace: replacementsByComponent(row.replace),
      superseded: await this.superseded.of(run),
    };
    const round = await this.moving.prepare(run, asStored, jobs);
    if (!round) return;
    const { mode } = run.traits;
    if (mode === 'push') return this.pushing.advance(run, round, jobs);
    const { requests, components, diagnostics, outcome } =
      mode === 'normal' ? planRound(run.setting, round) : refreshRound(run.setting, round, mode);
    run.show(components);
    run.note(`plan ${row.round}`, diagnostics);
    if (outcome.kind !== 'pending') await this.changes.planned(run, stored, jobs);
    if (outcome.kind === 'planned') return this.#conclude(run, outcome, jobs);
    if (outcome.kind === 'failed') return run.send({ type: 'fail' });
    await this.jobs.dispatch(run, requests, jobs);
  }

  async #conclude(
    run: OpenRun,
    planned: { plan: RoundPlan; schedule: Schedule; outputs?: readonly NamedValue[] },
    jobs: Jobs,
  ): Promise<void> {
    const { tx, row, report, facts } = run;
    const repeats = await this.#repetition(run, planned.plan);
    if (repeats) {
      run.note('rounds', [repeats]);
      return run.send({ type: 'fail' });
    }
    const preview = await this.published.of(run, planned.outputs, jobs);
    if (preview.kind === 'pending') return this.jobs.dispatch(run, preview.requests, jobs);
    run.note('publish', preview.warnings);
    const policy = await this.policies.verdictOn(run, jobs);
    if (!policy) return;
    const changed = planned.plan.changed || preview.changes.length > 0;
    const plan = { ...planned.plan, published: preview.changes, changed, policy: policy.check };

    const warnings = [...run.source.warnings, ...Object.values(report.diagnostics).flat()];
    const asksRules = policy.deniedBy.length === 0 && needsApproval(facts, plan) && rulesMayApprove(facts);
    const verdict = asksRules ? checkApproval(run.setting, plan, warnings, jobs) : undefined;
    if (verdict?.kind === 'pending') return this.jobs.dispatch(run, verdict.requests, jobs);
    if (verdict && verdict.kind !== 'approved') {
      run.note(`approval ${row.round}`, verdict.warnings);
      if (verdict.sensitive) report.sensitiveReason = verdict.reason;
    }

    await this.rounds.save(tx, row.id, plan, { ...planned.schedule, publishedBefore: preview.before });
    if (run.traits.mode !== 'normal' && plan.components.some(({ drift }) => drift.length > 0))
      run.change({ drifted: true });
    run.events.push({ type: 'plan', round: row.round });
    const rules = verdict && { approved: verdict.kind === 'approved', reason: verdict.reason };
    await run.send({ type: 'plan', changed, rules, deniedBy: policy.deniedBy });
  }

  async #repetition({ tx, row }: OpenRun, plan: RoundPlan): Promise<Diagnostic | undefined> {
    if (row.round === 1 || plan.deferred.length === 0) return undefined;
    const [previous] = await this.rounds.plans(tx, row.id, row.round - 1);
    return previous && repeatedRound(plan, previous);
  }
}
