import type { Invocation } from '#contracts';
import { diffResource } from '#diff';
import { plainAddress } from '../addresses.js';
import { MIN_SECRET_LENGTH } from '../secret-forms.js';
import { sensitiveStringsOfInvocation } from '../sensitive.js';
import { readInstanceAddress } from './instance-address.js';
import type { JsonInvocation } from './plan-json.js';

/** By the resource that triggers them, and then in the order in which they run. */
export function viewOfInvocations(invocations: readonly JsonInvocation[]): Invocation[] {
  return invocations
    .map((invocation) => ({ invocation, order: orderOf(invocation) }))
    .sort((a, b) => (a.order < b.order ? -1 : 1))
    .map(({ invocation }) => viewOfInvocation(invocation));
}

function orderOf({ lifecycle_action_trigger: trigger }: JsonInvocation): string {
  if (!trigger) return '';
  const positions = [
    trigger.action_trigger_event.startsWith('Before') ? 0 : 1,
    trigger.action_trigger_block_index,
    trigger.actions_list_index,
  ];
  const resource = readInstanceAddress(trigger.triggering_resource_address).order;
  return [resource, ...positions.map((each) => String(each).padStart(10, '0'))].join('\0');
}

function viewOfInvocation(invocation: JsonInvocation): Invocation {
  const { address, type, name, lifecycle_action_trigger: trigger } = invocation;
  const { config_values: value = {}, config_sensitive: sensitive, config_unknown: unknown } = invocation;
  const secrets = new Set(sensitiveStringsOfInvocation(invocation).filter(({ length }) => length >= MIN_SECRET_LENGTH));
  return {
    address: plainAddress(address),
    type,
    name,
    trigger: trigger && {
      resource: plainAddress(trigger.triggering_resource_address),
      event: trigger.action_trigger_event.replace(/\B[A-Z]/g, '_$&').toLowerCase(),
    },
    arguments: diffResource({ after: { value, sensitive, unknown }, replacePaths: [], writeOnly: [], secrets }),
  };
}
