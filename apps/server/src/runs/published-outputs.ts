import type { NamedValue } from '#contracts';
import type { Stack } from '../database/generated/client.js';
import type { Sealer } from '../encryption/sealer.js';

export function openPublished(sealer: Sealer, { id, publishedOutputs }: Stack): NamedValue[] {
  return publishedOutputs ? sealer.openJson<NamedValue[]>(`Stack.publishedOutputs:${id}`, publishedOutputs) : [];
}

export function sealPublished(sealer: Sealer, { id }: Stack, outputs: readonly NamedValue[]): Buffer<ArrayBuffer> {
  return sealer.sealJson(`Stack.publishedOutputs:${id}`, outputs);
}
