import { Injectable } from '@nestjs/common';
import { EngineName } from '#contracts';
import { Database, type StackRow } from '../../platform/index.js';
import { WorkersService } from '../workers/index.js';

/** Tells which engine a stack's next run will get, by the order in which a run chooses. Its registry serves an upload. */
@Injectable()
export class LikelyEngine {
  constructor(
    private readonly db: Database,
    private readonly workers: WorkersService,
  ) {}

  /** Undefined for a new stack that names none, while its pool has no worker. */
  async of({ id, engine, pool }: StackRow): Promise<EngineName | undefined> {
    if (engine) return EngineName.parse(engine);
    const include = { deployments: { select: { engine: true } } };
    const lastUsed = (await this.db.stack.findUnique({ where: { id }, include }))?.deployments ?? [];
    return (
      firstAmong(lastUsed.map((each) => each.engine)) ??
      firstAmong((await this.workers.liveEngines(this.db, pool, 'plan')).map(({ name }) => name))
    );
  }
}

function firstAmong(names: readonly (string | null)[]): EngineName | undefined {
  return EngineName.options.find((name) => names.includes(name));
}
