import { createHash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { z } from 'zod';
import {
  EVERY_STACK,
  type Page,
  type PageQuery,
  type Policy,
  type PolicyContent,
  type PolicySummary,
  type PolicyVersion,
  ProblemError,
  type SetPolicy,
} from '#contracts';
import {
  audit,
  type Caller,
  Database,
  lockName,
  newId,
  Notifications,
  now,
  pageArguments,
  type PolicyRow,
  sealedColumn,
  Sealer,
  toPage,
  type Transaction,
} from '../../platform/index.js';
import { contentOf } from './policy-content.js';

/** Hears a policy's name when it is set. */
export const POLICIES_CHANNEL = 'policies';

export type PolicyRequest = z.output<typeof SetPolicy>;

const CONTENT = sealedColumn('Policy', 'content').json<PolicyContent>();

/** Stores Rego. Only workers evaluate it. */
@Injectable()
export class PoliciesService {
  constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
    private readonly notifications: Notifications,
  ) {}

  /** Whoever reads only some stacks sees the policies that cover those, and not what else they cover. */
  async list(caller: Caller, query: PageQuery): Promise<Page<PolicySummary>> {
    const readable = readableBy(caller);
    const page = pageArguments(query);
    const where = { ...page.where, stacks: readable && { hasSome: readable } };
    const rows = await this.db.policy.findMany({ ...page, where, omit: { content: true } });
    return toPage(rows, query, (row) => summarise(row, readable));
  }

  /** The names of those that are set for this stack by its name. */
  async naming(tx: Transaction, stack: string): Promise<string[]> {
    const rows = await tx.policy.findMany({ where: { stacks: { has: stack } }, select: { name: true } });
    return rows.map(({ name }) => name);
  }

  async get(caller: Caller, name: string): Promise<Policy> {
    const readable = readableBy(caller);
    const row = await this.db.policy.findFirst({ where: { name, stacks: readable && { hasSome: readable } } });
    if (!row) throw noSuchPolicy(name);
    return { ...summarise(row, readable), ...this.sealer.open(CONTENT, row) };
  }

  async set({ actor }: Caller, name: string, request: PolicyRequest): Promise<Policy> {
    const content = contentOf(request);
    const digest = createHash('sha256').update(JSON.stringify(content)).digest('hex');
    const stacks = [...new Set(request.stacks ?? [EVERY_STACK])].toSorted();
    return this.db.$transaction(async (tx) => {
      await lockName(tx, `policy ${name}`);
      const id = (await tx.policy.findUnique({ where: { name }, select: { id: true } }))?.id ?? newId('policy');
      const sealed = this.sealer.seal(CONTENT, { id }, content);
      const data = { stacks, digest, content: sealed, updatedBy: actor, updatedAt: now() };
      const row = await tx.policy.upsert({ where: { id }, create: { id, name, ...data }, update: data });
      await audit(tx, { actor, action: 'policy.set', details: { policy: name, digest, stacks } });
      await this.notifications.notify(tx, POLICIES_CHANNEL, name);
      return { ...summarise(row), ...content };
    });
  }

  delete({ actor }: Caller, name: string): Promise<void> {
    return this.db.$transaction(async (tx) => {
      if ((await tx.policy.deleteMany({ where: { name } })).count === 0) throw noSuchPolicy(name);
      await audit(tx, { actor, action: 'policy.deleted', details: { policy: name } });
    });
  }

  versionsFor(tx: Transaction, stack: string): Promise<PolicyVersion[]> {
    return tx.$queryRaw`SELECT name, digest FROM "Policy" WHERE stacks && ${[stack, EVERY_STACK]}::text[] ORDER BY name`;
  }

  async contentsFor(stack: string): Promise<(PolicyVersion & PolicyContent)[]> {
    const rows = await this.db.policy.findMany({ where: { stacks: { hasSome: [stack, EVERY_STACK] } } });
    return rows.map((row) => ({ name: row.name, digest: row.digest, ...this.sealer.open(CONTENT, row) }));
  }
}

function readableBy(caller: Caller): string[] | undefined {
  return caller.stacksWithin('read')?.concat(EVERY_STACK);
}

function summarise(row: Omit<PolicyRow, 'content'>, readable?: string[]): PolicySummary {
  const { name, digest, stacks, updatedBy, updatedAt } = row;
  const shown = stacks.includes(EVERY_STACK) ? null : stacks.filter((stack) => readable?.includes(stack) ?? true);
  return { name, digest, stacks: shown, updatedBy, updatedAt: updatedAt.toISOString() };
}

function noSuchPolicy(name: string): ProblemError {
  return new ProblemError('not_found', `There is no policy named "${name}".`);
}
