import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { type BeforeApplicationShutdown, Injectable, type OnModuleInit } from '@nestjs/common';
import { RecoveryKey } from '../../domains/identity/index.js';
import {
  Database,
  type KeyHolderRow,
  loadDataKeys,
  MasterKeys,
  Notifications,
  Periodic,
  Sealer,
  Settings,
} from '../../platform/index.js';

const CHANNEL = 'keys';
const REPORT_MS = 5000;
const GONE_AFTER_SECONDS = 20;
const POLL_MS = 50;

/** Keeps this server's keys current and says which it holds, so that a rotation can wait for every server. */
@Injectable()
export class KeyHolders implements OnModuleInit, BeforeApplicationShutdown {
  readonly #id = randomUUID();

  constructor(
    private readonly db: Database,
    private readonly settings: Settings,
    private readonly sealer: Sealer,
    private readonly recoveryKey: RecoveryKey,
    private readonly notifications: Notifications,
    private readonly periodic: Periodic,
  ) {}

  async onModuleInit(): Promise<void> {
    const { run } = this.periodic.every(REPORT_MS, 'Could not reload keys', () => this.#refresh());
    this.notifications.listen(CHANNEL, run, run);
    await run();
  }

  async beforeApplicationShutdown(): Promise<void> {
    // A row that stays only delays a rotation until it is old.
    await this.db.keyHolder.deleteMany({ where: { id: this.#id } }).catch(() => undefined);
  }

  async running(): Promise<KeyHolderRow[]> {
    await this.db.$executeRaw`DELETE FROM "KeyHolder" WHERE "seenAt" < now() - ${GONE_AFTER_SECONDS} * interval '1s'`;
    return this.db.keyHolder.findMany({ orderBy: { name: 'asc' } });
  }

  announce(): Promise<void> {
    return this.notifications.notify(this.db, CHANNEL, '');
  }

  /** Always ends: a server reports only after it has reloaded, and one that stops reporting is soon left out. */
  async announceUntil(isCurrent: (holder: KeyHolderRow) => boolean): Promise<void> {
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
