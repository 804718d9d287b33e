import { type ExpressionWriter, type Facts, mapAll, type Scope } from '#compiler';
import { unreadArguments, unreadLocals, unreadOutputs, unreadVariables } from '#stacks';
import { type Expansion, keysOf } from './instances.js';

/** Adds one value to a question, so that the engine reports its errors. */
export type Check = (writer: ExpressionWriter) => string;

/** Stacks evaluates every expression of a configuration. These are the ones that no component or output reads. */
export function unreadValues({ scopes, instances }: Expansion): Check[] {
  const calls = [...instances, ...scopes.flatMap(({ caller }) => caller ?? [])];
  const given = calls.flatMap(({ block, site }) =>
    unreadArguments(block, site.scope.declarations).map(
      (value): Check =>
        (writer) =>
          writer.value(value, site),
    ),
  );
  const declared = scopes.flatMap((scope) => {
    const { declarations, caller } = scope;
    const variables = caller ? unreadVariables(declarations) : [];
    const outputs = caller ? unreadOutputs(caller.block, caller.site.scope.declarations) : [];
    return [
      ...unreadLocals(declarations).map(
        (value): Check =>
          (writer) =>
            writer.value(value, { scope }),
      ),
      ...variables.map(
        (variable): Check =>
          (writer) =>
            writer.variable(scope, variable),
      ),
      ...outputs.map(
        (output): Check =>
          (writer) =>
            writer.output(scope, output),
      ),
    ];
  });
  return [...given, ...declared];
}

/** A provider's `for_each` must be valid even if no component uses the provider. */
export function checkProviderKeys(facts: Facts, scopes: readonly Scope[]): void {
  mapAll(scopes, (scope) => mapAll(scope.declarations.providers.values(), (block) => keysOf(facts, scope, block)));
}
