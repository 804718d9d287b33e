import { constantValue } from '#hcl';
import type { OutputBlock, VariableBlock } from '#stacks';
import { Blocked } from './blocked.js';
import { inputOf, writtenInput, type Input } from './inputs.js';
import type { Scope } from './scope.js';
import { Translator } from './translator.js';
import { typedValue } from './typed-value.js';

export function variableValue(translator: Translator, scope: Scope, variable: VariableBlock): string {
  const { program, facts, purpose } = translator;
  // The root stack's variables cannot depend on components, so providers need no copy of their own.
  if (purpose.forProvider && !scope.caller) {
    return variableValue(new Translator(program, facts, { ...purpose, forProvider: false }), scope, variable);
  }
  return translator.once(`${scope.id} var.${variable.name}`, () => {
    const { caller } = scope;
    const input = caller
      ? inputOf(translator, caller.block.inputs, caller.site, variable.name)
      : deploymentInput(translator, variable);
    if (!input && !variable.default) {
      const { header } = caller?.block ?? facts.deployment;
      throw Blocked.at(
        header,
        'Missing required input',
        `Variable "${variable.name}" has no default. Set it in inputs.`,
      );
    }
    return typedValue(translator, scope, { ...variable, label: `var.${variable.name}` }, input);
  });
}

export function outputValue(translator: Translator, scope: Scope, output: OutputBlock): string {
  return translator.once(`${scope.id} output.${output.name}`, () => {
    const input = { reference: translator.value(output.value, { scope }), expression: output.value };
    return typedValue(translator, scope, { ...output, label: `output "${output.name}"`, validations: [] }, input);
  });
}

function deploymentInput(translator: Translator, { name, ephemeral }: VariableBlock): Input | undefined {
  const expression = ephemeral ? writtenInput(translator.facts, name) : undefined;
  const constant = expression && constantValue(expression);
  // A saved plan holds a copy of the root module, so even a constant goes through the pipe.
  if (expression && constant && constant.kind !== 'null') {
    return { reference: translator.program.ephemeralVariable({ kind: 'input', name }), expression };
  }
  return inputOf(translator, translator.facts.deployment.inputs, 'deployment', name);
}
