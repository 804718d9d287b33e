import { Injectable } from '@nestjs/common';
import {
  type CreateWorkerToken,
  type JobKind,
  type NewWorkerToken,
  type Page,
  type PageQuery,
  ProblemError,
  WorkerOperation,
  type WorkerToken,
} from '#contracts';
import {
  audit,
  type Caller,
  Database,
  hashToken,
  matchesHash,
  newId,
  pageArguments,
  Settings,
  toPage,
  type WorkerTokenRow,
} from '../../platform/index.js';
import { daysFromNow, explainTakenName, newToken, refuseIfExpired, timesOf, unknownToken } from './stored-tokens.js';

/** The jobs that a worker token is good for. */
export interface WorkerScope {
  name: string;
  /** Undefined for all pools. */
  pool?: string;
  operations: readonly WorkerOperation[];
}

const EVERYTHING: WorkerScope = { name: 'STACKD_WORKER_TOKEN', operations: ['plan', 'apply'] };

/** Without a sandbox a job's code can read its worker's token, so speculative code meets none that is worth more. */
export function operationsOf({ operations }: WorkerScope, { sandboxed }: { sandboxed: boolean }): WorkerOperation[] {
  return sandboxed && operations.includes('plan') ? [...operations, 'speculative'] : [...operations];
}

/** What a worker must be good for to take a job. */
export function operationOf({ kind, speculative }: { kind: JobKind; speculative: boolean }): WorkerOperation {
  if (kind === 'apply') return 'apply';
  return speculative ? 'speculative' : 'plan';
}

@Injectable()
export class WorkerTokens {
  constructor(
    private readonly db: Database,
    private readonly settings: Settings,
  ) {}

  async scopeOf(token: string): Promise<WorkerScope> {
    const { workerToken } = this.settings;
    if (workerToken !== undefined && matchesHash(token, hashToken(workerToken))) return EVERYTHING;
    const row = await this.db.workerToken.findUnique({ where: { hash: hashToken(token) } });
    if (!row) {
      const detail =
        'The worker token is not the one in the server\'s settings, nor one from "stackd worker-token create".';
      throw new ProblemError('unauthenticated', detail);
    }
    refuseIfExpired(row);
    return present(row);
  }

  async list(query: PageQuery): Promise<Page<WorkerToken>> {
    return toPage(await this.db.workerToken.findMany(pageArguments(query)), query, present);
  }

  create({ actor }: Caller, { expiresInDays, ...scope }: CreateWorkerToken): Promise<NewWorkerToken> {
    const token = newToken();
    const details = { ...scope, expiresAt: daysFromNow(expiresInDays) };
    const data = { ...details, id: newId('token'), hash: hashToken(token) };
    return this.db.$transaction(async (tx) => {
      const row = await tx.workerToken.create({ data }).catch(explainTakenName(scope.name));
      await audit(tx, { actor, action: 'worker-token.created', details });
      return { ...present(row), token };
    });
  }

  revoke({ actor }: Caller, name: string): Promise<void> {
    return this.db.$transaction(async (tx) => {
      if ((await tx.workerToken.deleteMany({ where: { name } })).count === 0) throw unknownToken(name);
      await audit(tx, { actor, action: 'worker-token.revoked', details: { name } });
    });
  }
}

function present(row: WorkerTokenRow): WorkerToken {
  return { name: row.name, pool: row.pool, operations: WorkerOperation.array().parse(row.operations), ...timesOf(row) };
}
