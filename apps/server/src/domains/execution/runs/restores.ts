import { Injectable } from '@nestjs/common';
import { ALL_RUN_KINDS, RUN_KINDS } from '#runs';
import { audit, Database, DatabaseLocation, Logger, SYSTEM } from '../../../platform/index.js';
import { DeploymentStore, FingerprintStore } from '../../deployments/index.js';
import { RunTransactions } from '../machine/run-transactions.js';
import { RunStore } from '../store/run-store.js';

/** Keeps a restored database from doing again what was done after its backup. */
@Injectable()
export class Restores {
  readonly #location: DatabaseLocation;
  #settling?: Promise<void>;

  constructor(
    private readonly db: Database,
    private readonly runs: RunStore,
    private readonly transactions: RunTransactions,
    private readonly deployments: DeploymentStore,
    private readonly fingerprints: FingerprintStore,
    private readonly logger: Logger,
  ) {
    this.#location = new DatabaseLocation(db);
  }

  /** Once this has returned, no apply from before a restore can be claimed. */
  async check(): Promise<void> {
    if (!(await this.#location.hasChanged())) return;
    await (this.#settling ??= this.#settle().finally(() => (this.#settling = undefined)));
  }

  async watch(): Promise<void> {
    await this.check();
    await this.#location.tick();
  }

  /** Safe to repeat: the new location is accepted last, so a server that dies here leaves the work to the next. */
  async #settle(): Promise<void> {
    const kinds = ALL_RUN_KINDS.filter((kind) => RUN_KINDS[kind].applies);
    // The newest first, since the end of a run lets the next one start.
    const runs = (await this.runs.unfinished(this.db, { kind: { in: kinds } })).toReversed();
    await this.deployments.markAllRestored();
    for (const id of runs) await this.transactions.sendUnlessFinished(id, { type: 'restore' });
    await this.fingerprints.clearAll(this.db);
    await audit(this.db, { actor: SYSTEM, action: 'database.restored', details: { runs } });
    await this.#location.accept();
    this.logger.warn({ runs }, 'The database was restored or moved, so the applies that it had waiting do not go on');
  }
}
