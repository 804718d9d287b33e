import { createHash } from 'node:crypto';
import pTimeout from 'p-timeout';
import protobuf from 'protobufjs';
import type { ProvidedProvider } from '../provider-store.js';

/** In protocol 5 an answer repeats the configuration in this field. No engine uses it. */
const PREPARED_CONFIG = 1;
const MAX_DIGESTS = 1000;
const MAX_WAIT_MS = 2000;
/** The tag of a request's configuration, and of the MessagePack within that. */
const FIRST_FIELD = (1 << 3) | 2;
/** A MessagePack string with two bytes of length, which starts like a JSON Web Token. */
const TOKEN = /\xda(..)((eyJ[\w-]+)\.[\w-]+\.[\w-]+)/gs;
/** MessagePack never uses this byte. */
const TOKEN_MARK = '\xc1';

/**
 * The provider configurations that were validated without diagnostics. An engine has each validated before every use,
 * and for the AWS provider that is a third of all that it does in a small job. Only digests are kept, since a
 * configuration holds credentials.
 */
export class PassedValidations {
  readonly #digests = new Set<string>();
  readonly #underWay = new Map<string, Promise<undefined>>();

  /** Waits briefly for another job that is validating the same configuration. If there is none, others wait for this one. */
  async awaitTurn(provider: ProvidedProvider, request: Uint8Array): Promise<Disposable | undefined> {
    const digest = digestOf(provider, request);
    const earlier = this.#underWay.get(digest);
    if (earlier) return pTimeout(earlier, { milliseconds: MAX_WAIT_MS, message: false });
    let end!: (nothing: undefined) => void;
    this.#underWay.set(digest, new Promise((resolve) => (end = resolve)));
    return {
      [Symbol.dispose]: () => {
        this.#underWay.delete(digest);
        end(undefined);
      },
    };
  }

  has(provider: ProvidedProvider, request: Uint8Array): boolean {
    return this.#digests.has(digestOf(provider, request));
  }

  note(provider: ProvidedProvider, request: Uint8Array, answer: Uint8Array): void {
    if (!hasNoDiagnostics(answer)) return;
    // Configurations with fresh credentials in them never come again.
    if (this.#digests.size >= MAX_DIGESTS) this.#digests.clear();
    this.#digests.add(digestOf(provider, request));
  }
}

function digestOf({ hash }: ProvidedProvider, request: Uint8Array): string {
  return createHash('sha256').update(hash).update(withoutTokens(request)).digest('base64');
}

/**
 * Each job has identity tokens of its own, so a token counts only by its header, which names the key that signed it.
 * It is the cloud that judges a token, when the provider is configured, and that is never skipped.
 */
function withoutTokens(request: Uint8Array): Uint8Array {
  const packed = onlyFieldOf(onlyFieldOf(request));
  if (!packed) return request;
  const text = Buffer.from(packed)
    .toString('latin1')
    .replace(TOKEN, (all, length: string, token: string, header: string) =>
      Buffer.from(length, 'latin1').readUInt16BE() === token.length ? `${TOKEN_MARK}${header}${TOKEN_MARK}` : all,
    );
  return Buffer.from(TOKEN_MARK + text, 'latin1');
}

/** Undefined unless the message is its first field and nothing else. */
function onlyFieldOf(message: Uint8Array | undefined): Uint8Array | undefined {
  if (message?.[0] !== FIRST_FIELD) return undefined;
  const reader = protobuf.Reader.create(message).skip(1);
  const field = reader.bytes();
  return reader.pos === reader.len ? field : undefined;
}

function hasNoDiagnostics(answer: Uint8Array): boolean {
  const reader = protobuf.Reader.create(answer);
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    if (tag >>> 3 !== PREPARED_CONFIG) return false;
    reader.skipType(tag & 7);
  }
  return true;
}
