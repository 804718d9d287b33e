import { Blocked, type Facts, mapAll, readNamedValues, rootScope, type Scope, writeNamedValues } from '#compiler';
import type { NamedValue } from '#contracts';
import { hasUnknown } from '#hcl';
import { formatAddress } from '#stacks';
import type { JobBoard } from './job-board.js';
import type { DeploymentState } from './model.js';
import type { Omissions } from './omissions.js';
import type { Check } from './unread-values.js';

export const OUTPUTS_TOPIC = 'outputs';

/**
 * The stack's outputs as this round plans them. Ephemeral ones are never stored, so they are left out. The same job
 * makes the `checks`, since it is repeated after the apply with what was unknown.
 */
export function plannedStackOutputs(
  planned: Facts,
  { stored, settled }: DeploymentState,
  board: JobBoard,
  omissions?: Omissions,
  { kept, checks = [] }: { kept?: ReadonlySet<string>; checks?: readonly Check[] } = {},
): NamedValue[] {
  const scope = rootScope(planned.configuration.root);
  const outputs = [...scope.declarations.outputs.values()].filter(
    ({ name, ephemeral }) => !ephemeral && !kept?.has(name),
  );
  if (outputs.length + checks.length === 0) return [];

  const facts: Facts = {
    ...planned,
    outputsOf: (instance) => {
      const component = formatAddress(instance.address);
      const applied = settled.has(component) || omissions?.of(instance) ? stored.get(component)?.outputs : undefined;
      return applied ? { outputs: applied, pending: false } : planned.outputsOf(instance);
    },
  };
  const answer = board.answer(OUTPUTS_TOPIC, facts, {
    key: 'all',
    write: (translator) => {
      mapAll(checks, (check) => check(translator));
      return writeNamedValues(
        mapAll(outputs, (output) => ({
          name: output.name,
          span: output.value,
          reference: translator.forStorage(output.value, `The output "${output.name}"`).output(scope, output),
        })),
      );
    },
  });
  return readNamedValues(answer);
}

/** For a round that applies nothing, and so cannot learn later what is unknown now. */
export function knownStackOutputs(facts: Facts, state: DeploymentState, board: JobBoard): NamedValue[] {
  const outputs = plannedStackOutputs(facts, state, board);
  const unknown = outputs.find(({ value }) => hasUnknown(value));
  if (unknown) throw new Blocked({ kind: 'deferred', reason: `output "${unknown.name}" is not known until apply` });
  return outputs;
}

/** Has the engine check the variables that no component may read: all of the root's, and others' validation rules. */
export function checkVariables(facts: Facts, scope: Scope): void {
  const variables = [...scope.declarations.variables.values()].filter(
    ({ validations }) => !scope.caller || validations.length > 0,
  );
  if (variables.length === 0) return;
  facts.answer({
    key: `variables ${scope.id}`,
    write: (translator) => {
      mapAll(variables, (variable) => translator.variable(scope, variable));
      return 'true';
    },
  });
}
