import { Injectable } from '@nestjs/common';
import type { z } from 'zod';
import {
  type ApiToken,
  type CreateApiToken,
  type Grant,
  type NewApiToken,
  type Page,
  type PageQuery,
  ProblemError,
  Role,
} from '#contracts';
import {
  type ApiTokenRow,
  audit,
  Caller,
  Database,
  hashToken,
  newId,
  now,
  pageArguments,
  toPage,
  type Transaction,
} from '../../platform/index.js';
import { ADMIN } from './admin-token.js';
import { daysFromNow, explainTakenName, newToken, refuseIfExpired, timesOf, unknownToken } from './stored-tokens.js';

export type TokenOrder = z.output<typeof CreateApiToken>;

export interface GrantHolder {
  /** For messages. */
  title: string;
  grant: Grant;
}

@Injectable()
export class ApiTokens {
  constructor(private readonly db: Database) {}

  /** Looks the token up by its hash, so the time taken tells nothing about a stored token. */
  async callerOf(token: string): Promise<Caller | undefined> {
    const row = await this.db.apiToken.findUnique({ where: { hash: hashToken(token) } });
    if (!row) return undefined;
    refuseIfExpired(row);
    return new Caller(`token:${row.name}`, [grantOf(row)], row.expiresAt);
  }

  async list(query: PageQuery): Promise<Page<ApiToken>> {
    return toPage(await this.db.apiToken.findMany(pageArguments(query)), query, present);
  }

  async create({ actor }: Caller, { expiresInDays, stacks, deployments, ...rest }: TokenOrder): Promise<NewApiToken> {
    if (rest.name === ADMIN) {
      throw new ProblemError('invalid_request', `The name "${ADMIN}" is kept for the server's first token.`);
    }
    const token = newToken();
    const data = { ...rest, id: newId('token'), hash: hashToken(token), expiresAt: daysFromNow(expiresInDays) };
    return this.db.$transaction(async (tx) => {
      const row = await tx.apiToken
        .create({ data: { ...data, stacks: stacks ?? [], deployments: deployments ?? [] } })
        .catch(explainTakenName(rest.name));
      const details = { ...rest, stacks, deployments, expiresAt: data.expiresAt };
      await audit(tx, { actor, action: 'token.created', details });
      return { ...present(row), token };
    });
  }

  revoke({ actor }: Caller, name: string): Promise<void> {
    return this.db.$transaction(async (tx) => {
      if ((await tx.apiToken.deleteMany({ where: { name } })).count === 0) throw unknownToken(name);
      await audit(tx, { actor, action: 'token.revoked', details: { name } });
    });
  }

  /** Those that have not expired. */
  async holders(tx: Transaction): Promise<GrantHolder[]> {
    const where = { OR: [{ expiresAt: null }, { expiresAt: { gt: now() } }] };
    const rows = await tx.apiToken.findMany({ where, orderBy: { name: 'asc' } });
    return rows.map((row) => ({ title: `token "${row.name}"`, grant: grantOf(row) }));
  }

  /** A token that is left with no stack is revoked, since an empty list stands for all. Says what it did. */
  async withdrawStack(tx: Transaction, stack: string, actor: string): Promise<string[]> {
    const rows = await tx.$queryRaw<
      ApiTokenRow[]
    >`SELECT * FROM "ApiToken" WHERE ${stack} = ANY(stacks) ORDER BY id FOR UPDATE`;
    const notes: string[] = [];
    for (const { id, name, stacks: before } of rows) {
      const stacks = before.filter((each) => each !== stack);
      const isLeft = stacks.length > 0;
      await (isLeft
        ? tx.apiToken.updateMany({ where: { id }, data: { stacks } })
        : tx.apiToken.deleteMany({ where: { id } }));
      await audit(tx, { actor, action: isLeft ? 'token.changed' : 'token.revoked', details: { name, stacks } });
      notes.push(isLeft ? `the role of token "${name}" on it` : `token "${name}", which was for no other stack`);
    }
    return notes;
  }
}

function grantOf({ role, stacks, deployments, readSecrets }: ApiTokenRow): Grant {
  return {
    role: Role.parse(role),
    stacks: stacks.length > 0 ? stacks : null,
    deployments: deployments.length > 0 ? deployments : null,
    readSecrets,
  };
}

function present(row: ApiTokenRow): ApiToken {
  return { name: row.name, ...grantOf(row), ...timesOf(row) };
}
