import { Injectable } from '@nestjs/common';
import type { Approval, NamedValue, PolicyOverride, RoundPlan } from '#contracts';
import type { Schedule } from '#planner';
import { now, sealedColumn, Sealer, type Transaction } from '../../../platform/index.js';

/** With what the stack had published when the round was planned. */
type StoredSchedule = Schedule & { readonly publishedBefore?: readonly NamedValue[] };

const PLAN = sealedColumn('Round', 'plan').json<RoundPlan>();
const SCHEDULE = sealedColumn('Round', 'schedule').json<StoredSchedule>();

/** The finished plans of runs' rounds. */
@Injectable()
export class Rounds {
  constructor(private readonly sealer: Sealer) {}

  async save(tx: Transaction, runId: string, plan: RoundPlan, schedule: StoredSchedule): Promise<void> {
    const number = plan.round;
    await tx.round.createMany({
      data: {
        runId,
        number,
        plan: this.sealer.seal(PLAN, { runId, number }, plan),
        schedule: this.sealer.seal(SCHEDULE, { runId, number }, schedule),
      },
    });
  }

  /** In order: all of them, or the one with this number. */
  async plans(tx: Transaction, runId: string, number?: number): Promise<RoundPlan[]> {
    const rows = await tx.round.findMany({
      where: { runId, number },
      select: { number: true, plan: true },
      orderBy: { number: 'asc' },
    });
    return rows.map((row) => this.sealer.open(PLAN, { runId, ...row }));
  }

  async schedule(tx: Transaction, runId: string, number: number): Promise<StoredSchedule> {
    const { schedule } = await tx.round.findUniqueOrThrow({
      where: { runId_number: { runId, number } },
      select: { schedule: true },
    });
    return this.sealer.open(SCHEDULE, { runId, number, schedule });
  }

  /** Null withdraws it. */
  async setApproval(
    tx: Transaction,
    runId: string,
    number: number,
    approval: { approver: string | null; comment?: string } | null,
  ): Promise<void> {
    const data = {
      approvedAt: approval && now(),
      approver: approval?.approver ?? null,
      comment: approval?.comment ?? null,
    };
    await tx.round.updateMany({ where: { runId, number }, data });
  }

  async setOverride(
    tx: Transaction,
    runId: string,
    number: number,
    by: { actor: string; reason: string },
  ): Promise<void> {
    const data = { overriddenAt: now(), overriddenBy: by.actor, overrideReason: by.reason };
    await tx.round.updateMany({ where: { runId, number }, data });
  }

  async overrides(tx: Transaction, runId: string): Promise<PolicyOverride[]> {
    const rows = await tx.round.findMany({
      where: { runId },
      omit: { plan: true, schedule: true },
      orderBy: { number: 'asc' },
    });
    return rows.flatMap(({ number: round, overriddenBy: actor, overrideReason: reason, overriddenAt }) =>
      actor && reason && overriddenAt ? [{ round, actor, reason, overriddenAt: overriddenAt.toISOString() }] : [],
    );
  }

  async approvals(tx: Transaction, runId: string): Promise<Approval[]> {
    const rows = await tx.round.findMany({
      where: { runId },
      omit: { plan: true, schedule: true },
      orderBy: { number: 'asc' },
    });
    return rows.flatMap(({ number: round, approver, comment, approvedAt }) =>
      approvedAt ? [{ round, approver, comment, approvedAt: approvedAt.toISOString() }] : [],
    );
  }
}
