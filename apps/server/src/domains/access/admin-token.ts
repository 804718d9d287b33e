import { Injectable, type OnModuleInit } from '@nestjs/common';
import { audit, Database, hashToken, newId, Settings, SYSTEM } from '../../platform/index.js';
import { newToken } from './stored-tokens.js';

export const ADMIN = 'admin';

/** The first API token, which may do everything. It comes from the settings, or is generated when there is none. */
@Injectable()
export class AdminToken implements OnModuleInit {
  constructor(
    private readonly db: Database,
    private readonly settings: Settings,
  ) {}

  async onModuleInit(): Promise<void> {
    const { adminToken, workerToken } = this.settings;
    if (adminToken !== undefined && adminToken === workerToken) {
      throw new Error('The admin token and the worker token are the same. Give the workers one of their own.');
    }
    const token = adminToken ?? newToken();
    const stored = await this.#store(hashToken(token), { replace: adminToken !== undefined });
    // Not through the logger, whose output is collected and kept.
    if (stored && adminToken === undefined) process.stderr.write(`The admin token, shown only this once: ${token}\n`);
  }

  #store(hash: string, { replace }: { replace: boolean }): Promise<boolean> {
    const details = { name: ADMIN, role: 'admin', readSecrets: true };
    return this.db.$transaction(async (tx) => {
      if (replace) await tx.apiToken.deleteMany({ where: { name: ADMIN, hash: { not: hash } } });
      const data = { id: newId('token'), hash, ...details };
      const { count } = await tx.apiToken.createMany({ data, skipDuplicates: true });
      if (count > 0) await audit(tx, { actor: SYSTEM, action: 'token.created', details });
      return count > 0;
    });
  }
}
