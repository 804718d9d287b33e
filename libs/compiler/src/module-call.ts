import { quoteString, type Span, writeValue } from '#hcl';
import { isLogin, type ModuleVariable } from '#stacks';
import { Blocked } from './blocked.js';
import { attributed, code, lines } from './code.js';
import type { ExpressionWriter } from './facts.js';
import { type Input, sensitiveInput } from './inputs.js';
import { replacesNull } from './nulls.js';
import type { Program } from './program.js';
import type { Instance, Scope } from './scope.js';
import { inputOf } from './translator.js';
import { typedValue } from './typed-value.js';

interface ModuleCall {
  readonly name: string;
  readonly header: Span;
  readonly source: string;
  /** The entries of its `providers` argument. */
  readonly providers: readonly string[];
  readonly inputs: readonly (Input & { readonly variable: ModuleVariable })[];
  /** An argument of stackd's own. */
  readonly extra?: string;
}

export function addModuleCall(program: Program, { name, header, source, providers, inputs, extra }: ModuleCall): void {
  const settings = [
    `source = ${quoteString(source)}`,
    providers.length > 0 ? code`providers = {\n${lines(providers)}}` : '',
    ...inputs.map(({ variable, ...input }) =>
      attributed(
        input.expression,
        code`${variable.name} = ${variable.sensitive ? sensitiveInput(program, input, variable.ephemeral) : input.reference}`,
      ),
    ),
    ...(extra ? [extra] : []),
  ];
  program.addBlock(attributed(header, code`module "${name}" {\n${lines(settings)}}`));
}

export function declaredInput(
  translator: ExpressionWriter,
  { block, site }: Instance,
  variable: ModuleVariable,
): Input | undefined {
  const fixed = block.module?.sourceInputs.get(variable.name);
  // The engine computes a source before it plans, when it can follow few references.
  if (typeof fixed === 'object') return { reference: writeValue(fixed), expression: block.header, constant: fixed };
  // A login's inputs are evaluated in every job that opens it.
  const sink = { label: `var.${variable.name}`, ownInputs: isLogin(block) ? undefined : block.inputs };
  const writer = translator.forEphemeral(variable.ephemeral ? sink : undefined);
  const input = fixed === 'unset' ? undefined : inputOf(writer, block.inputs, site, variable.name);
  if (input) return withDefault(translator, site.scope, variable, input);
  if (variable.default) return undefined;
  const detail = `The module's variable "${variable.name}" has no default. Set it in inputs.`;
  throw Blocked.at(block.header, 'Missing required inputs for component', detail);
}

/** In Stacks a null takes the variable's default, which it does not in the call of a module. */
function withDefault(
  translator: ExpressionWriter,
  scope: Scope,
  variable: ModuleVariable,
  input: Input,
): Input | undefined {
  if (input.neverNull || !replacesNull(variable)) return input;
  if (input.constant?.kind === 'null') return undefined;
  const declaration = { ...variable, label: `var.${variable.name}`, validations: [] };
  return { reference: typedValue(translator, scope, declaration, input), expression: input.expression };
}
