import { Injectable } from '@nestjs/common';
import type { Approval, NamedValue, RoundPlan } from '#contracts';
import type { Schedule } from '#planner';
import { audit, SYSTEM } from '../audit/audit.js';
import { now } from '../database/clock.js';
import type { Transaction } from '../database/database.js';
import { Sealer } from '../encryption/sealer.js';

/** With what the stack had published when the round was planned. */
type StoredSchedule = Schedule & { readonly publishedBefore?: readonly NamedValue[] };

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
        plan: this.sealer.sealJson(`Round.plan:${runId}/${number}`, plan),
        schedule: this.sealer.sealJson(`Round.schedule:${runId}/${number}`, schedule),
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
    return rows.map((row) => this.sealer.openJson<RoundPlan>(`Round.plan:${runId}/${row.number}`, row.plan));
  }

  async schedule(tx: Transaction, runId: string, number: number): Promise<StoredSchedule> {
    const { schedule } = await tx.round.findUniqueOrThrow({
      where: { runId_number: { runId, number } },
      select: { schedule: true },
    });
    return this.sealer.openJson<StoredSchedule>(`Round.schedule:${runId}/${number}`, schedule);
  }

  /** With no `person`, the approver is the author if they approved in advance, and otherwise nobody. */
  async approve(
    tx: Transaction,
    runId: string,
    number: number,
    comment: string | undefined,
    person?: string,
  ): Promise<void> {
    const name = { select: { name: true } };
    const { author, autoApprove, stack, deployment } = await tx.run.findUniqueOrThrow({
      where: { id: runId },
      select: { author: true, autoApprove: true, stack: name, deployment: name },
    });
    const approver = person ?? (autoApprove ? author : null);
    await tx.round.updateMany({ where: { runId, number }, data: { approvedAt: now(), approver, comment } });
    const details = { run: runId, deployment: deployment.name, round: number, comment };
    await audit(tx, { actor: approver ?? SYSTEM, action: 'run.approved', stack: stack.name, details });
  }

  async withdrawApproval(tx: Transaction, runId: string, number: number): Promise<void> {
    await tx.round.updateMany({ where: { runId, number }, data: { approvedAt: null, approver: null, comment: null } });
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
