import { type BeforeApplicationShutdown, Injectable, type OnModuleInit } from '@nestjs/common';
import type { JWK } from 'jose';
import pLimit from 'p-limit';
import type { Transaction } from '../database/database.js';
import { Notifications } from '../database/notifications.js';
import { Logger } from '../logger.js';
import { SigningKeys } from './signing-keys.js';

const CHANNEL = 'signing keys';
/** A retiring key leaves the set when its last token expires, which nothing announces. */
const RELOAD_MS = 5000;

/** The public keys, in memory: anyone may ask for them, and a cloud does not wait for a slow database. */
@Injectable()
export class PublishedKeys implements OnModuleInit, BeforeApplicationShutdown {
  readonly #inTurn = pLimit(1);
  #keys: readonly JWK[] = [];
  #stop?: () => void;

  constructor(
    private readonly signingKeys: SigningKeys,
    private readonly notifications: Notifications,
    private readonly logger: Logger,
  ) {}

  get keys(): readonly JWK[] {
    return this.#keys;
  }

  async onModuleInit(): Promise<void> {
    const reload = (): Promise<void> =>
      this.reload().catch((err: unknown) => this.logger.warn({ err }, 'Could not reload the signing keys'));
    const timer = setInterval(() => this.#inTurn.activeCount === 0 && void reload(), RELOAD_MS).unref();
    const stopListening = this.notifications.listen(CHANNEL, reload, reload);
    this.#stop = () => {
      clearInterval(timer);
      stopListening();
    };
    await this.reload();
  }

  beforeApplicationShutdown(): void {
    this.#stop?.();
  }

  /** Has every server reload once the transaction has committed. */
  announce(tx: Transaction): Promise<void> {
    return this.notifications.notify(tx, CHANNEL, '');
  }

  reload(): Promise<void> {
    return this.#inTurn(async () => {
      this.#keys = await this.signingKeys.publicJwks();
    });
  }
}
