import { randomBytes } from 'node:crypto';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Database } from '../database/database.js';
import { newId } from '../database/new-id.js';
import { Settings } from '../settings.js';
import { hashToken } from './credentials.js';

const ADMIN = 'admin';

/** The only API token is the admin's, which has every permission. */
@Injectable()
export class ApiTokens implements OnModuleInit {
  constructor(
    private readonly db: Database,
    private readonly settings: Settings,
  ) {}

  async onModuleInit(): Promise<void> {
    const { adminToken, workerToken } = this.settings;
    if (adminToken === workerToken) {
      throw new Error('The admin token and the worker token are the same. Give the workers one of their own.');
    }
    await (adminToken === undefined ? this.#generateFirst() : this.#setAdminToken(adminToken));
  }

  /** Looks the token up by its hash, so the time taken tells nothing about a stored token. */
  async isValid(token: string): Promise<boolean> {
    return (await this.db.apiToken.count({ where: { hash: hashToken(token) } })) > 0;
  }

  async #setAdminToken(token: string): Promise<void> {
    if (await this.#insertAdminToken(token)) return;
    await this.db.apiToken.update({ where: { name: ADMIN }, data: { hash: hashToken(token) } });
  }

  async #generateFirst(): Promise<void> {
    const token = `stackd_${randomBytes(32).toString('base64url')}`;
    if (!(await this.#insertAdminToken(token))) return;
    // Not through the logger, whose output is collected and kept.
    process.stderr.write(`The admin token, shown only this once: ${token}\n`);
  }

  async #insertAdminToken(token: string): Promise<boolean> {
    const data = { id: newId('token'), name: ADMIN, hash: hashToken(token), role: 'admin', readSecrets: true };
    const { count } = await this.db.apiToken.createMany({ data, skipDuplicates: true });
    return count > 0;
  }
}
