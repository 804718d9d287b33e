import type { Invocation } from '#contracts';

const REASONS: Record<string, string> = {
  replace_because_tainted: 'because it is tainted',
  replace_because_cannot_update: 'because an attribute cannot be changed in place',
  replace_by_request: 'as requested',
  replace_by_triggers: 'because of a change in replace_triggered_by',
  delete_because_no_resource_config: 'because it is not in the configuration',
  delete_because_no_module: 'because its module is not in the configuration',
  delete_because_wrong_repetition: 'because its key does not fit the use of count or for_each',
  delete_because_count_index: 'because its index is out of range for count',
  delete_because_each_key: 'because its key is not in for_each',
  delete_because_no_move_target: 'because it was moved to an address that is not in the configuration',
  forget_because_not_found: 'because its provider no longer finds it',
  read_because_config_unknown: 'because its configuration has values that are not known yet',
  read_because_dependency_pending: 'because it depends on something with pending changes',
  read_because_check_nested: 'because a check block needs it',
};

/** A change's reason, as words that can follow "it is replaced". */
export function reasonText(reason: string): string {
  return REASONS[reason] ?? reason.replaceAll('_', ' ');
}

/** When an action is invoked, as words that can follow "it runs". */
export function triggerText({ trigger }: Invocation): string {
  if (!trigger) return 'during the apply';
  const [, order, verb] = /^(before|after)_(create|update|destroy)$/.exec(trigger.event) ?? [];
  if (!verb) return `on ${trigger.event} of ${trigger.resource}`;
  return `${order} ${trigger.resource} is ${verb.replace(/e?$/, 'ed')}`;
}
