import { Injectable } from '@nestjs/common';
import type { Hold, ResourceAtRisk } from '#contracts';
import { fullAddress, importBlocks, RUN_KINDS } from '#runs';
import {
  audit,
  type HoldRow,
  type RunRow,
  sealedColumn,
  Sealer,
  SYSTEM,
  type Transaction,
} from '../../platform/index.js';

/** What one component's apply may have left beyond its state. */
export interface HoldCause {
  /** Creations only. The next plan finds out what became of an update or a deletion. */
  readonly atRisk: readonly ResourceAtRisk[];
  readonly mayBeRunning: boolean;
}

type Origin = Pick<HoldRow, 'deploymentId' | 'runId' | 'component' | 'jobId'>;
type ConcernedRun = Pick<RunRow, 'id' | 'deploymentId' | 'kind' | 'finishedAt'>;
type ChangeObserver = (tx: Transaction, runId: string) => Promise<void>;

const AT_RISK = sealedColumn('Hold', 'atRisk').json<readonly ResourceAtRisk[]>();

/** The holds on deployments. Whoever writes has the deployment's row lock. */
@Injectable()
export class Holds {
  readonly #observers: ChangeObserver[] = [];

  constructor(private readonly sealer: Sealer) {}

  /** The observer is called within the transaction that revises or ends a hold, with the run that caused it. */
  observeChange(observer: ChangeObserver): void {
    this.#observers.push(observer);
  }

  /** False, with nothing done, if there is no cause or the hold exists. */
  async place(tx: Transaction, origin: Origin, cause: HoldCause): Promise<boolean> {
    if (!isCause(cause)) return false;
    const { runId, component } = origin;
    const id = `${runId} ${component}`;
    const data = { id, ...origin, ...this.#columns(id, cause) };
    if ((await tx.hold.createMany({ data, skipDuplicates: true })).count === 0) return false;
    await record(tx, origin.deploymentId, SYSTEM, 'deployment.held', {
      run: runId,
      component,
      atRisk: cause.atRisk.map(fullAddress),
      mayBeRunning: cause.mayBeRunning,
    });
    return true;
  }

  async causeOf(tx: Transaction, jobId: string): Promise<HoldCause | undefined> {
    const row = await tx.hold.findUnique({ where: { jobId } });
    return row ? { atRisk: this.sealer.open(AT_RISK, row), mayBeRunning: row.mayBeRunning } : undefined;
  }

  /** Replaces what is known of a job's hold, and ends it if no cause is left. */
  async revise(tx: Transaction, jobId: string, cause: HoldCause): Promise<void> {
    const { id, runId, deploymentId } = await tx.hold.findUniqueOrThrow({ where: { jobId } });
    if (isCause(cause)) await tx.hold.updateMany({ where: { id }, data: this.#columns(id, cause) });
    else await tx.hold.deleteMany({ where: { id } });
    if (!(await isHeld(tx, deploymentId))) {
      const reason = 'The engine has ended, and the state records all that it created.';
      await record(tx, deploymentId, SYSTEM, 'deployment.resumed', { run: runId, reason });
    }
    await this.#tell(tx, [runId]);
  }

  /** Ends a deployment's hold on a person's word, and gives the hold as it was. */
  async release(tx: Transaction, deploymentId: string, actor: string, reason: string): Promise<Hold | undefined> {
    const rows = await rowsOf(tx, [deploymentId]);
    const hold = this.#present(rows);
    if (!hold) return undefined;
    await tx.hold.deleteMany({ where: { deploymentId } });
    await record(tx, deploymentId, actor, 'deployment.resumed', {
      run: hold.runId,
      reason,
      atRisk: hold.atRisk.map(fullAddress),
      mayBeRunning: hold.mayBeRunning,
    });
    await this.#tell(tx, new Set(rows.map(({ runId }) => runId)));
    return hold;
  }

  async of(tx: Transaction, deploymentId: string): Promise<Hold | undefined> {
    return this.#present(await rowsOf(tx, [deploymentId]));
  }

  /** The deployment's hold, if this run is among its causes or is kept back by it. */
  async concerning(tx: Transaction, { id, deploymentId, kind, finishedAt }: ConcernedRun): Promise<Hold | undefined> {
    if (!RUN_KINDS[kind].waitsForHold) return undefined;
    const rows = await rowsOf(tx, [deploymentId]);
    return !finishedAt || rows.some(({ runId }) => runId === id) ? this.#present(rows) : undefined;
  }

  /** Reads the holds of several deployments in one query. */
  async ofEach(tx: Transaction, deploymentIds: string[]): Promise<(deploymentId: string) => Hold | undefined> {
    const rows = await rowsOf(tx, deploymentIds);
    return (id) => this.#present(rows.filter(({ deploymentId }) => deploymentId === id));
  }

  #present(rows: readonly HoldRow[]): Hold | undefined {
    const [first] = rows;
    if (!first) return undefined;
    const atRisk = rows.flatMap((row) => this.sealer.open(AT_RISK, row));
    return {
      since: first.createdAt.toISOString(),
      runId: first.runId,
      atRisk,
      mayBeRunning: rows.filter(({ mayBeRunning }) => mayBeRunning).map(({ component }) => component),
      importBlocks: importBlocks(atRisk),
    };
  }

  #columns(id: string, { atRisk, mayBeRunning }: HoldCause): Pick<HoldRow, 'atRisk' | 'mayBeRunning'> {
    return { atRisk: this.sealer.seal(AT_RISK, { id }, atRisk), mayBeRunning };
  }

  async #tell(tx: Transaction, runIds: Iterable<string>): Promise<void> {
    for (const runId of runIds) for (const observer of this.#observers) await observer(tx, runId);
  }
}

async function isHeld(tx: Transaction, deploymentId: string): Promise<boolean> {
  return (await tx.hold.count({ where: { deploymentId } })) > 0;
}

function isCause({ atRisk, mayBeRunning }: HoldCause): boolean {
  return mayBeRunning || atRisk.length > 0;
}

function rowsOf(tx: Transaction, deploymentIds: string[]): Promise<HoldRow[]> {
  return tx.hold.findMany({
    where: { deploymentId: { in: deploymentIds } },
    orderBy: [{ createdAt: 'asc' }, { id: 'asc' }],
  });
}

async function record(
  tx: Transaction,
  deploymentId: string,
  actor: string,
  action: `deployment.${string}`,
  details: object,
): Promise<void> {
  const { name, stack } = await tx.deployment.findUniqueOrThrow({
    where: { id: deploymentId },
    select: { name: true, stack: { select: { name: true } } },
  });
  await audit(tx, { actor, action, stack: stack.name, details: { deployment: name, ...details } });
}
