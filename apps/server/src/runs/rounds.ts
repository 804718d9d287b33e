import { Injectable } from '@nestjs/common';
import type { RoundPlan } from '#contracts';
import type { Schedule } from '#planner';
import type { Transaction } from '../database/database.js';
import { Sealer } from '../encryption/sealer.js';

/** The finished plans of runs' rounds. */
@Injectable()
export class Rounds {
  constructor(private readonly sealer: Sealer) {}

  async save(tx: Transaction, runId: string, plan: RoundPlan, schedule: Schedule): Promise<void> {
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

  async schedule(tx: Transaction, runId: string, number: number): Promise<Schedule> {
    const { schedule } = await tx.round.findUniqueOrThrow({
      where: { runId_number: { runId, number } },
      select: { schedule: true },
    });
    return this.sealer.openJson<Schedule>(`Round.schedule:${runId}/${number}`, schedule);
  }

  async approve(tx: Transaction, runId: string, number: number, comment: string | undefined): Promise<void> {
    await tx.round.updateMany({ where: { runId, number }, data: { approvedAt: new Date(), comment } });
  }
}
