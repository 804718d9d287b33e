import { Injectable } from '@nestjs/common';
import { ProblemError } from '#contracts';
import { sealedColumn, Sealer, type Transaction } from '../../../platform/index.js';

const CONTENT = sealedColumn('MovedState', 'content').text();

/** The states that a run's moves will leave. Its plans start from them, so its approval must store the very same. */
@Injectable()
export class MovedStates {
  constructor(private readonly sealer: Sealer) {}

  async write(tx: Transaction, runId: string, states: ReadonlyMap<string, string>): Promise<void> {
    for (const [component, text] of states) {
      const key = { runId, component };
      await tx.movedState.createMany({ data: { ...key, content: this.sealer.seal(CONTENT, key, text) } });
    }
  }

  async read(tx: Transaction, runId: string, component: string): Promise<string> {
    const row = await tx.movedState.findUnique({ where: { runId_component: { runId, component } } });
    if (!row) throw new ProblemError('job_not_claimable', `Run ${runId} no longer plans to move ${component}.`);
    return this.sealer.open(CONTENT, row);
  }

  async clear(tx: Transaction, runId: string): Promise<void> {
    await tx.movedState.deleteMany({ where: { runId } });
  }
}
