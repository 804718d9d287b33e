import type { Block } from '#hcl';
import type { Module, ProviderSlot } from '../module-model.js';
import { resourceSlot, resourcesIn, slotInCaller } from '../modules/module-providers.js';
import { slotId } from '../provider-source.js';

/** A data source that tells who the provider is logged in as, and the caller's configuration that it uses. */
export interface IdentityRead {
  readonly block: Block;
  readonly slot: ProviderSlot;
}

const IDENTITY_SOURCES = new Set([
  'aws_caller_identity',
  'aws_iam_session_context',
  'azuread_client_config',
  'azurerm_client_config',
  'google_client_openid_userinfo',
]);

const known = new WeakMap<Module, IdentityRead[]>();

/** Those of a module and of all that it calls. */
export function identityReads(module: Module): IdentityRead[] {
  const reads = known.get(module) ?? findReads(module);
  known.set(module, reads);
  return reads;
}

function findReads({ blocks, calls, requiredProviders }: Module): IdentityRead[] {
  const reads = resourcesIn(blocks)
    .filter(({ type, labels: [name = ''] }) => type === 'data' && IDENTITY_SOURCES.has(name))
    .map((block) => ({ block, slot: resourceSlot(block, requiredProviders) }));

  for (const call of calls) {
    for (const { block, slot: inner } of call.module ? identityReads(call.module) : []) {
      const slot = slotInCaller(call, inner, requiredProviders);
      if (slot && !reads.some((read) => read.block === block && slotId(read.slot) === slotId(slot)))
        reads.push({ block, slot });
    }
  }
  return reads;
}
