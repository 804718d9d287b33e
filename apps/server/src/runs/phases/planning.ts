import { Injectable } from '@nestjs/common';
import { RunMode, type NamedValue, type RoundPlan } from '#contracts';
import { checkApproval, planRound, refreshRound, replacementsByComponent, type Schedule } from '#planner';
import { cancelIdleJobs } from '../../jobs/cancel-jobs.js';
import { InstanceRecords } from '../../state/instance-records.js';
import { needsVerdict, rulesMayApprove } from '../approval-policy.js';
import type { OpenRun } from '../open-run.js';
import { PublishedPreview } from '../published-preview.js';
import { Rounds } from '../rounds.js';
import { RunJobs, type Jobs } from '../run-jobs.js';
import { STALE, finish, releaseDeployment } from '../run-lifecycle.js';
import { Adopting } from './adopting.js';

/** From `planning` to a plan that is final, approved or waiting for a person. */
@Injectable()
export class Planning {
  constructor(
    private readonly jobs: RunJobs,
    private readonly records: InstanceRecords,
    private readonly rounds: Rounds,
    private readonly published: PublishedPreview,
    private readonly adopting: Adopting,
  ) {}

  async advance(run: OpenRun): Promise<void> {
    const { tx, row, report } = run;
    if (run.isStale) return row.round === 1 ? startOver(run) : finish(run, 'stale', STALE);

    const jobs = await this.jobs.load(run);
    const round = {
      number: row.round,
      jobs,
      stored: await this.records.present(tx, row.deploymentId),
      settled: new Set(report.settled),
      storedOutputs: this.records.stackOutputs(row.deployment),
      replace: replacementsByComponent(row.replace),
    };
    const mode = RunMode.parse(row.mode);
    if (mode === 'push') return this.adopting.advance(run, round, jobs);
    const { requests, components, diagnostics, outcome } =
      mode === 'normal' ? planRound(run.setting, round) : refreshRound(run.setting, round, mode);
    run.show(components);
    run.note(`plan ${row.round}`, diagnostics);
    if (outcome.kind === 'planned') return this.#conclude(run, outcome, jobs);
    if (outcome.kind === 'failed') return finish(run, 'failed');
    await this.jobs.dispatch(run, requests, jobs);
  }

  async #conclude(
    run: OpenRun,
    planned: { plan: RoundPlan; schedule: Schedule; outputs?: readonly NamedValue[] },
    jobs: Jobs,
  ): Promise<void> {
    const { tx, row, report } = run;
    const preview = await this.published.of(run, planned.outputs, jobs);
    if (preview.kind === 'pending') return this.jobs.dispatch(run, preview.requests, jobs);
    run.note('publish', preview.warnings);
    const plan = {
      ...planned.plan,
      published: preview.changes,
      changed: planned.plan.changed || preview.changes.length > 0,
    };

    const undecided = needsVerdict(run, plan);
    const warnings = [...run.source.warnings, ...Object.values(report.diagnostics).flat()];
    const verdict = undecided && rulesMayApprove(run) ? checkApproval(run.setting, plan, warnings, jobs) : undefined;
    if (verdict?.kind === 'pending') return this.jobs.dispatch(run, verdict.requests, jobs);

    await this.rounds.save(tx, row.id, plan, { ...planned.schedule, publishedBefore: preview.before });
    if (row.mode !== 'normal' && plan.components.some(({ drift }) => drift.length > 0)) await markDrifted(run);
    run.events.push({ type: 'plan', round: row.round });
    if (row.operation === 'plan') return finish(run, 'planned');
    if (!undecided || verdict?.kind === 'approved') {
      await this.rounds.approve(tx, row.id, row.round, verdict?.reason);
      return run.moveTo('approved', verdict?.reason);
    }
    run.note(`approval ${row.round}`, verdict?.warnings ?? []);
    if (verdict?.sensitive) report.sensitiveReason = verdict.reason;
    run.moveTo(
      'awaiting_approval',
      row.needsReview
        ? 'Its deployment block was deleted, so only a person can approve this destroy.'
        : verdict?.reason,
    );
    // A review can take days, and must hold up no other run.
    await releaseDeployment(run);
  }
}

async function markDrifted({ tx, row }: OpenRun): Promise<void> {
  row.drifted = true;
  await tx.run.updateMany({ where: { id: row.id }, data: { drifted: true } });
}

/** Nobody has seen the plan yet, so it is made again on the new state. Its jobs stay on record, outside any round. */
async function startOver(run: OpenRun): Promise<void> {
  await cancelIdleJobs(run.tx, run.row.id);
  await run.tx.$executeRaw`UPDATE "Job" SET round = 0, key = id WHERE "runId" = ${run.row.id} AND round = 1`;
  run.show([]);
  run.moveTo('queued', 'The state changed while this run was planning.', 0);
}
