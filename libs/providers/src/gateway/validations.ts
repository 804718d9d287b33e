import { createHash } from 'node:crypto';
import protobuf from 'protobufjs';
import type { ProvidedProvider } from '../provider-store.js';

/** In protocol 5 an answer repeats the configuration in this field. No engine uses it. */
const PREPARED_CONFIG = 1;
const MAX_DIGESTS = 1000;

/**
 * The provider configurations that were validated without diagnostics. An engine has each validated before every use,
 * and the AWS provider takes seconds over an `endpoints` block. Only digests are kept, since a configuration holds
 * credentials.
 */
export class PassedValidations {
  readonly #digests = new Set<string>();

  has(provider: ProvidedProvider, request: Uint8Array): boolean {
    return this.#digests.has(digestOf(provider, request));
  }

  note(provider: ProvidedProvider, request: Uint8Array, answer: Uint8Array): void {
    if (!hasNoDiagnostics(answer)) return;
    // Configurations with a fresh token in them never come again.
    if (this.#digests.size >= MAX_DIGESTS) this.#digests.clear();
    this.#digests.add(digestOf(provider, request));
  }
}

function digestOf({ hash }: ProvidedProvider, request: Uint8Array): string {
  return createHash('sha256').update(hash).update(request).digest('base64');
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
