import { ROOT_MODULE } from '#contracts';
import { COMPONENT_MODULE, isInComponent, isOwnOutput, plainAddress } from '../addresses.js';
import { bareConfiguration, type JsonConfiguration } from './bare-configuration.js';
import type { JsonChange } from './plan-json.js';

/** The members of `show -json` that can name the generated root. The others are carried along untouched. */
export interface PlanDocument {
  variables?: Record<string, { value?: unknown }>;
  planned_values?: Values;
  prior_state?: { values?: Values };
  resource_changes?: Resource[];
  resource_drift?: Resource[];
  deferred_changes?: { resource_change: Resource }[];
  output_changes?: Record<string, JsonChange>;
  action_invocations?: Invocation[];
  relevant_attributes?: { resource: string }[];
  checks?: (Checked & { instances?: Checked[] })[];
  configuration?: JsonConfiguration;
}

interface Resource {
  address: string;
  mode: string;
  module_address?: string;
  previous_address?: string;
  depends_on?: string[];
}

interface Values {
  outputs?: Record<string, unknown>;
  root_module?: ModuleValues;
}

interface ModuleValues {
  address?: string;
  resources?: Resource[];
  child_modules?: ModuleValues[];
}

interface Invocation {
  address: string;
  lifecycle_action_trigger?: { triggering_resource_address: string };
}

interface Checked {
  address: { to_display: string; module?: string };
}

/** The plan as the engine would show it if the component's module were the root module. Absent members are undefined. */
export function barePlan(plan: PlanDocument): PlanDocument {
  const { planned_values: planned, prior_state: prior, configuration } = plan;
  return {
    ...plan,
    variables: variablesOf(plan),
    planned_values: planned && bareValues(planned),
    prior_state: prior && { ...prior, values: prior.values && bareValues(prior.values) },
    resource_changes: bareResources(plan.resource_changes),
    resource_drift: bareResources(plan.resource_drift),
    deferred_changes: plan.deferred_changes?.map((each) => ({
      ...each,
      resource_change: bareResource(each.resource_change),
    })),
    output_changes: usersOutputs(plan.output_changes),
    action_invocations: plan.action_invocations?.map(bareInvocation),
    relevant_attributes: unlessEmpty(
      plan.relevant_attributes
        ?.filter(({ resource }) => isInComponent(resource))
        .map((each) => ({ ...each, resource: plainAddress(each.resource) })),
    ),
    checks: unlessEmpty(
      plan.checks
        ?.filter(({ address }) => isInComponent(address.to_display))
        .map((check) => ({ ...bareCheck(check), instances: check.instances?.map(bareCheck) })),
    ),
    configuration: configuration && bareConfiguration(configuration),
  };
}

/** As in any plan, an ephemeral variable is left out. An unknown one has no `value`. A destroy has the recorded ones. */
function variablesOf({ configuration, output_changes: outputs }: PlanDocument): PlanDocument['variables'] {
  const call = configuration?.root_module?.module_calls?.[ROOT_MODULE.call];
  const record = outputs?.[ROOT_MODULE.variablesOutput];
  const membersOf = (json: unknown): Map<string, unknown> => new Map(Object.entries(json ?? {}));
  const inputs = membersOf(record?.after ?? outputs?.[ROOT_MODULE.inputsOutput]?.before);
  const unknown = membersOf(record?.after_unknown);
  const entries = Object.entries(call?.module?.variables ?? {}).flatMap(([name, variable]) => {
    if (!Object.hasOwn(call?.expressions ?? {}, name)) return [[name, { value: variable.default ?? null }] as const];
    return inputs.has(name) || unknown.has(name) ? [[name, { value: inputs.get(name) }] as const] : [];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function bareValues(values: Values): Values {
  const component = values.root_module?.child_modules?.find(({ address }) => address === COMPONENT_MODULE);
  return { ...values, outputs: usersOutputs(values.outputs), root_module: component ? bareModule(component) : {} };
}

function bareModule(module: ModuleValues): ModuleValues {
  return {
    ...module,
    address: plainModule(module.address),
    resources: bareResources(module.resources),
    child_modules: module.child_modules?.map(bareModule),
  };
}

/** Only a login component's ephemeral resources lie outside the module. Leaving out any other would hide a change. */
function bareResources(resources: Resource[] | undefined): Resource[] | undefined {
  const kept = resources?.filter(({ address, mode }) => mode !== 'ephemeral' || isInComponent(address));
  return unlessEmpty(kept?.map(bareResource));
}

function bareResource(resource: Resource): Resource {
  const { address, previous_address: previous, module_address: module, depends_on: dependencies } = resource;
  if (!isInComponent(address)) throw new Error("The plan changes a resource outside the component's module.");
  return {
    ...resource,
    address: plainAddress(address),
    previous_address: previous && plainAddress(previous),
    module_address: plainModule(module),
    depends_on: unlessEmpty(dependencies?.filter(isInComponent).map(plainAddress)),
  };
}

function bareInvocation(invocation: Invocation): Invocation {
  const { address, lifecycle_action_trigger: trigger } = invocation;
  return {
    ...invocation,
    address: plainAddress(address),
    lifecycle_action_trigger: trigger && {
      ...trigger,
      triggering_resource_address: plainAddress(trigger.triggering_resource_address),
    },
  };
}

function bareCheck<Check extends Checked>(check: Check): Check {
  const { address } = check;
  return {
    ...check,
    address: { ...address, to_display: plainAddress(address.to_display), module: plainModule(address.module) },
  };
}

function plainModule(address: string | undefined): string | undefined {
  return address && address !== COMPONENT_MODULE ? plainAddress(address) : undefined;
}

function usersOutputs<Output>(outputs: Record<string, Output> = {}): Record<string, Output> | undefined {
  const entries = unlessEmpty(Object.entries(outputs).filter(([name]) => !isOwnOutput(name)));
  return entries && Object.fromEntries(entries);
}

/** The engines leave an empty list out, and rules may rely on that. */
function unlessEmpty<Item>(items: Item[] | undefined): Item[] | undefined {
  return items?.length ? items : undefined;
}
