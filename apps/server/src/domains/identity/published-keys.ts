import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { JWK } from 'jose';
import { type Loop, Notifications, Periodic, type Transaction } from '../../platform/index.js';
import { SigningKeys } from './signing-keys.js';

const CHANNEL = 'signing keys';
/** A retiring key leaves the set when its last token expires, which nothing announces. */
const RELOAD_MS = 5000;

/** The public keys, in memory: anyone may ask for them, and a cloud does not wait for a slow database. */
@Injectable()
export class PublishedKeys implements OnModuleInit {
  #keys: readonly JWK[] = [];
  #loop?: Loop;

  constructor(
    private readonly signingKeys: SigningKeys,
    private readonly notifications: Notifications,
    private readonly periodic: Periodic,
  ) {}

  get keys(): readonly JWK[] {
    return this.#keys;
  }

  async onModuleInit(): Promise<void> {
    await this.#load();
    this.#loop = this.periodic.every(RELOAD_MS, 'Could not reload the signing keys', () => this.#load());
    this.notifications.listen(CHANNEL, this.#loop.run, this.#loop.run);
  }

  /** Has every server reload once the transaction has committed. */
  announce(tx: Transaction): Promise<void> {
    return this.notifications.notify(tx, CHANNEL, '');
  }

  async reload(): Promise<void> {
    await this.#loop?.run();
  }

  async #load(): Promise<void> {
    this.#keys = await this.signingKeys.publicJwks();
  }
}
