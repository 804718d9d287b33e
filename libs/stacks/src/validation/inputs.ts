import { textOf, type Attribute, type Expression, type Span } from '#hcl';
import { didYouMean, listOf, quoted, type Report } from '../diagnostics.js';
import { dottedName, unwrapped } from '../loading/body.js';
import type { ComponentBlock, StackBlock, VariableBlock } from '../model.js';
import type { ModuleVariable } from '../module-model.js';
import { objectShape } from '../object-shape.js';
import { describeCall } from './outputs.js';
import { mayHoldProvider, plainlyMismatches } from './types.js';

type InputVariable = ModuleVariable | VariableBlock;

/** A block that sets the variables of a module or a stack. */
export interface Caller {
  readonly title: string;
  readonly header: Span;
  readonly inputs?: Expression;
  readonly variables: ReadonlyMap<string, InputVariable>;
  /** Those that `inputs` may refer to. */
  readonly locals: ReadonlyMap<string, Attribute>;
}

/** Undefined if the block's source was not loaded. */
export function callerOf(call: ComponentBlock | StackBlock, locals: Caller['locals']): Caller | undefined {
  const variables = call.kind === 'component' ? call.module?.variables : call.declarations?.variables;
  return variables && { title: describeCall(call), header: call.header, inputs: call.inputs, variables, locals };
}

export function checkRequiredInputs({ title, header, inputs, variables, locals }: Caller, report: Report): void {
  const given = inputs ? objectShape(inputs, locals) : new Map();
  const missing = [...variables.values()].filter(
    (variable) => !variable.default && given?.has(variable.name) === false,
  );
  if (missing.length === 0) return;
  const names = listOf(missing.map(({ name }) => quoted(name)));
  const detail = `The ${title} gives no value for ${names}. Add to its inputs every variable that has no default.`;
  report.error(header, 'Missing required inputs', detail);
}

export function checkGivenInputs({ title, inputs, variables, locals }: Caller, report: Report): void {
  for (const [name, value] of (inputs && objectShape(inputs, locals)) ?? []) {
    const variable = variables.get(name);
    if (!variable) {
      const detail = `No variable "${name}" is declared for ${title}, so this input is dropped.${didYouMean(name, variables.keys())}`;
      report.warn(value, 'Undeclared input', detail);
    } else if (isProvider(value) && !takesProvider(variable)) {
      const detail = `A provider configuration is no value for the variable "${name}" of ${title}. Pass it to a component in "providers", and to an embedded stack in a variable of the type providerconfig(NAME).`;
      report.error(value, 'Provider given as an input', detail);
    } else if (variable.type && plainlyMismatches(value, variable.type)) {
      const type = textOf(variable.type).replace(/\s+/g, ' ');
      report.error(
        value,
        'Invalid input value',
        `The variable "${name}" of ${title} has the type ${type}, which this value does not fit.`,
      );
    }
  }
}

function isProvider(value: Expression): boolean {
  return unwrapped(value).kind === 'attribute' && dottedName(value)?.[0] === 'provider';
}

function takesProvider(variable: InputVariable): boolean {
  return 'validations' in variable && mayHoldProvider(variable.type);
}
