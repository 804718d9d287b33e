import type { LosslessNumber } from 'lossless-json';

/** What stackd reads of `show -json`. Numbers are lossless. */
export interface JsonPlan {
  resource_changes?: JsonResourceChange[];
  resource_drift?: JsonResourceChange[];
  output_changes?: Record<string, JsonChange>;
  action_invocations?: JsonInvocation[];
  configuration?: { root_module?: JsonModule };
}

export interface JsonInvocation {
  address: string;
  type: string;
  name: string;
  config_values?: unknown;
  config_sensitive?: unknown;
  config_unknown?: unknown;
  lifecycle_action_trigger?: {
    triggering_resource_address: string;
    /** Such as `AfterCreate`. */
    action_trigger_event: string;
    action_trigger_block_index: LosslessNumber;
    actions_list_index: LosslessNumber;
  };
}

export interface JsonResourceChange {
  address: string;
  previous_address?: string;
  provider_name: string;
  mode: string;
  type: string;
  name: string;
  deposed?: string;
  action_reason?: string;
  change: JsonChange;
}

export interface JsonChange {
  actions: string[];
  before?: unknown;
  after?: unknown;
  after_unknown?: unknown;
  before_sensitive?: unknown;
  after_sensitive?: unknown;
  replace_paths?: (string | LosslessNumber)[][];
  importing?: { id?: string };
}

export interface JsonModule {
  resources?: { mode: string; type: string; name: string; expressions?: Record<string, unknown> }[];
  module_calls?: Record<string, { module?: JsonModule }>;
}
