import { Injectable } from '@nestjs/common';
import {
  type CreateStack,
  improvesOrigin,
  lastingOrigin,
  type Page,
  type PageQuery,
  ProblemError,
  Stack,
  type StackOrigin,
  type UpdateStack,
} from '#contracts';
import {
  audit,
  AuditLog,
  type Caller,
  changeReaders,
  Database,
  isUniqueViolation,
  newId,
  pageArguments,
  type ReaderChange,
  type StackRow,
  toPage,
  type Transaction,
} from '../../platform/index.js';

/** With these a stack takes on a subject that other stacks' roles may trust, or runs its code on their workers. */
const FAR_REACHING = ['project', 'pool', 'applyPool'] as const;

@Injectable()
export class StacksService {
  constructor(
    private readonly db: Database,
    private readonly log: AuditLog,
  ) {}

  async byName(name: string): Promise<StackRow> {
    const row = await this.db.stack.findUnique({ where: { name } });
    if (!row) throw new ProblemError('not_found', `There is no stack named "${name}".`);
    return row;
  }

  byId(tx: Transaction, id: string): Promise<StackRow> {
    return tx.stack.findUniqueOrThrow({ where: { id } });
  }

  /** Holds the row until the transaction ends, and gives it as it is then. */
  async lockRow(tx: Transaction, id: string): Promise<StackRow> {
    await tx.$queryRaw`SELECT 1 FROM "Stack" WHERE id = ${id} FOR NO KEY UPDATE`;
    return this.byId(tx, id);
  }

  /** Every pool that a stack names. */
  async pools(): Promise<string[]> {
    const groups = await this.db.stack.groupBy({ by: ['pool', 'applyPool'] });
    return groups.flatMap(({ pool, applyPool }) => [pool, applyPool ?? pool]);
  }

  async get(name: string): Promise<Stack> {
    return present(await this.byName(name));
  }

  async list(caller: Caller, query: PageQuery): Promise<Page<Stack>> {
    const page = pageArguments(query);
    const where = { ...page.where, name: { in: caller.stacksWithin('read') } };
    return toPage(await this.db.stack.findMany({ ...page, where }), query, present);
  }

  async create({ actor }: Caller, { name, reuseName, ...settings }: CreateStack): Promise<Stack> {
    try {
      return await this.db.$transaction(async (tx) => {
        const row = await tx.stack.create({ data: { id: newId('stack'), upstreams: [], name, ...settings } });
        if (!reuseName) await this.#refuseIfDeletedBefore(tx, name);
        await audit(tx, { actor, action: 'stack.created', stack: name, details: { ...settings, reuseName } });
        return present(row);
      });
    } catch (error) {
      if (!isUniqueViolation(error)) throw error;
      throw new ProblemError('already_exists', `There is already a stack named "${name}".`);
    }
  }

  async update(caller: Caller, name: string, changes: UpdateStack): Promise<Stack> {
    refuseFarReaching(caller, changes);
    const { id } = await this.byName(name);
    return this.db.$transaction(async (tx) => {
      await audit(tx, { actor: caller.actor, action: 'stack.changed', stack: name, details: changes });
      return present(await tx.stack.update({ where: { id }, data: changes }));
    });
  }

  async changeReaders({ actor }: Caller, name: string, reader: string, change: ReaderChange): Promise<void> {
    const { id } = await this.byName(name);
    await this.db.$transaction(async (tx) => {
      const { readers } = await this.lockRow(tx, id);
      await tx.stack.updateMany({ where: { id }, data: { readers: changeReaders(readers, reader, change) } });
      await audit(tx, { actor, action: `outputs.${change}`, stack: name, details: { reader } });
    });
  }

  /** The first word counts: to move a stack, an admin has it forget where it came from. */
  async recordOrigin({ actor }: Caller, name: string, seen: StackOrigin): Promise<Stack> {
    const { id } = await this.byName(name);
    await this.db.$transaction(async (tx) => {
      if (!improvesOrigin(originOf(await this.lockRow(tx, id)), seen)) return;
      const origin = lastingOrigin(seen);
      await this.setOrigin(tx, id, origin);
      await audit(tx, { actor, action: 'stack.changed', stack: name, details: { origin } });
    });
    return this.get(name);
  }

  async forgetOrigin({ actor }: Caller, name: string): Promise<Stack> {
    const { id } = await this.byName(name);
    await this.db.$transaction(async (tx) => {
      await this.setOrigin(tx, id, { repositories: [], directory: '.' });
      await audit(tx, { actor, action: 'stack.changed', stack: name, details: { origin: null } });
    });
    return this.get(name);
  }

  async setOrigin(tx: Transaction, id: string, { repositories, directory }: StackOrigin): Promise<void> {
    await tx.stack.updateMany({ where: { id }, data: { repositories, directory } });
  }

  /** Sign-in rules and clouds' roles trust a stack by its name, and a deletion cannot reach them. */
  async #refuseIfDeletedBefore(tx: Transaction, name: string): Promise<void> {
    const deletion = await this.log.latest(tx, name, 'stack.deleted');
    if (!deletion) return;
    throw new ProblemError(
      'name_was_used',
      `A stack named "${name}" was deleted on ${deletion.at.toISOString().slice(0, 10)} by ${deletion.actor}. ` +
        'A new one would get every sign-in rule and every role in a cloud that still names it. ' +
        `Check those, and then: stackd stack set --stack ${name} --reuse-name`,
    );
  }
}

function originOf({ repositories, directory }: StackRow): StackOrigin | null {
  return repositories.length > 0 ? { repositories, directory } : null;
}

/** For the settings of a stack, or of one of its deployments. */
export function refuseFarReaching(caller: Caller, changes: { [Key in (typeof FAR_REACHING)[number]]?: unknown }): void {
  const reaching = FAR_REACHING.find((setting) => changes[setting] !== undefined);
  if (reaching && !caller.may('admin')) throw caller.refusal('admin', 'all stacks', `Setting "${reaching}"`);
}

function present(row: StackRow): Stack {
  return Stack.parse({ ...row, origin: originOf(row), createdAt: row.createdAt.toISOString() });
}
