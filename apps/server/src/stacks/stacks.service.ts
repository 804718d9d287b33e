import { Injectable } from '@nestjs/common';
import { ProblemError, Stack, type CreateStack, type Page, type PageQuery, type UpdateStack } from '#contracts';
import { Database } from '../database/database.js';
import { isUniqueViolation } from '../database/errors.js';
import type { Stack as StackRow } from '../database/generated/client.js';
import { newId } from '../database/new-id.js';
import { pageArguments, toPage } from '../http/paging.js';

@Injectable()
export class StacksService {
  constructor(private readonly db: Database) {}

  async byName(name: string): Promise<StackRow> {
    const row = await this.db.stack.findUnique({ where: { name } });
    if (!row) throw new ProblemError('not_found', `There is no stack named "${name}".`);
    return row;
  }

  async get(name: string): Promise<Stack> {
    return present(await this.byName(name));
  }

  async list(query: PageQuery): Promise<Page<Stack>> {
    return toPage(await this.db.stack.findMany(pageArguments(query)), query, present);
  }

  async create(stack: CreateStack): Promise<Stack> {
    try {
      return present(await this.db.stack.create({ data: { id: newId('stack'), upstreams: [], ...stack } }));
    } catch (error) {
      if (!isUniqueViolation(error)) throw error;
      throw new ProblemError('already_exists', `There is already a stack named "${stack.name}".`);
    }
  }

  async update(name: string, changes: UpdateStack): Promise<Stack> {
    const { id } = await this.byName(name);
    return present(await this.db.stack.update({ where: { id }, data: changes }));
  }
}

function present(row: StackRow): Stack {
  return Stack.parse({ ...row, createdAt: row.createdAt.toISOString() });
}
