import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type BeforeApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import pLimit from 'p-limit';
import { Database } from '../database/database.js';
import type { KeyHolder } from '../database/generated/client.js';
import { Notifications } from '../database/notifications.js';
import { RecoveryKey } from '../identity/recovery-key.js';
import { Logger } from '../logger.js';
import { Settings } from '../settings.js';
import { loadDataKeys } from './data-keys.js';
import { MasterKeys } from './master-keys.js';
import { Sealer } from './sealer.js';

const CHANNEL = 'keys';
const REPORT_MS = 5000;
const GONE_AFTER_SECONDS = 20;
const POLL_MS = 50;

/** Keeps this server's keys current and says which it holds, so that a rotation can wait for every server. */
@Injectable()
export class KeyHolders implements OnModuleInit, BeforeApplicationShutdown {
  readonly #id = randomUUID();
  readonly #inTurn = pLimit(1);
  #stop?: () => void;

  constructor(
    private readonly db: Database,
    private readonly settings: Settings,
    private readonly sealer: Sealer,
    private readonly recoveryKey: RecoveryKey,
    private readonly notifications: Notifications,
    private readonly logger: Logger,
  ) {}

  async onModuleInit(): Promise<void> {
    const refresh = (): Promise<void> =>
      this.#inTurn(() => this.#refresh()).catch((err: unknown) => this.logger.warn({ err }, 'Could not reload keys'));
    const timer = setInterval(() => this.#inTurn.activeCount === 0 && void refresh(), REPORT_MS).unref();
    const stopListening = this.notifications.listen(CHANNEL, refresh, refresh);
    this.#stop = () => {
      clearInterval(timer);
      stopListening();
    };
    await refresh();
  }

  async beforeApplicationShutdown(): Promise<void> {
    this.#stop?.();
    // A row that stays only delays a rotation until it is old.
    await this.#inTurn(() => this.db.keyHolder.deleteMany({ where: { id: this.#id } })).catch(() => undefined);
  }

  async running(): Promise<KeyHolder[]> {
    await this.db.$executeRaw`DELETE FROM "KeyHolder" WHERE "seenAt" < now() - ${GONE_AFTER_SECONDS} * interval '1s'`;
    return this.db.keyHolder.findMany({ orderBy: { name: 'asc' } });
  }

  announce(): Promise<void> {
    return this.notifications.notify(this.db, CHANNEL, '');
  }

  /** Always ends: a server reports only after it has reloaded, and one that stops reporting is soon left out. */
  async announceUntil(isCurrent: (holder: KeyHolder) => boolean): Promise<void> {
    await this.announce();
    while (!(await this.running()).every(isCurrent)) await sleep(POLL_MS);
  }

  async #refresh(): Promise<void> {
    const { encryptionKey } = this.settings;
    const keys = await loadDataKeys(this.db, encryptionKey);
    this.sealer.use(keys);
    await this.recoveryKey.reload();
    await this.db.$executeRaw`
      INSERT INTO "KeyHolder" (id, name, "masterKeys", "opensUpTo", "sealsWith", "seenAt")
      VALUES (${this.#id}, ${`${hostname()}/${process.pid}`}, ${new MasterKeys(encryptionKey).fingerprints},
              ${Math.max(...keys.byId.keys())}, ${keys.activeId}, now())
      ON CONFLICT (id) DO UPDATE
      SET "opensUpTo" = excluded."opensUpTo", "sealsWith" = excluded."sealsWith", "seenAt" = excluded."seenAt"`;
  }
}
