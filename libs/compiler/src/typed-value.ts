import { type Block, constantValue, type Expression, quoteString, walk } from '#hcl';
import { mayHoldProvider, type ProviderRequirement, type VariableBlock } from '#stacks';
import { attributed, code, type Code, editedText, lines, quoted } from './code.js';
import { providerFunctionEdits } from './expressions.js';
import type { ExpressionWriter } from './facts.js';
import { filePathEdits } from './file-calls.js';
import { planTimeEdits } from './impure-calls.js';
import { type Input, sensitiveInput } from './inputs.js';
import { replacesNull } from './nulls.js';
import type { Program } from './program.js';
import { refuseProviderIn } from './provider-choice.js';
import { ProviderNames } from './provider-names.js';
import type { Scope } from './scope.js';

/** Names that a stack's variable may have but a module's may not. */
const RESERVED = new Set([
  'source',
  'version',
  'providers',
  'count',
  'for_each',
  'lifecycle',
  'depends_on',
  'locals',
  'provider',
  '_',
]);

interface TypedDeclaration extends Omit<VariableBlock, 'type'> {
  readonly type?: Expression;
  /** What messages call it. */
  readonly label: string;
  readonly refusesNull?: boolean;
}

/**
 * Passes a value through a module with one variable, so that the engine converts, defaults, marks and validates it.
 * Gives a reference to the result.
 */
export function typedValue(
  { program, facts, purpose }: ExpressionWriter,
  scope: Scope,
  declaration: TypedDeclaration,
  given: Input | undefined,
): string {
  const input = given?.constant?.kind === 'null' && declaration.default ? undefined : given;
  if (input && declaration.type && !mayHoldProvider(declaration.type))
    refuseProviderIn(program, input, declaration.label);
  if (declaration.default) program.reached.expressions.set(declaration.default, scope.declarations.folder);
  const call = program.newName('typed');
  const name = RESERVED.has(declaration.name) ? 'value' : declaration.name;
  const ephemeral = declaration.ephemeral || purpose.forProvider;
  const providers = new ProviderNames();
  const localName = (requirement: ProviderRequirement): string => {
    program.providers.require(requirement);
    return providers.require(requirement);
  };

  const rule = ({ header, body }: Block): Code => {
    const attributes = body.attributes.map(({ name: attribute, value }) => {
      program.reached.expressions.set(value, scope.declarations.folder);
      const text = quoted(value, [
        ...providerFunctionEdits(value, scope.declarations, localName),
        ...filePathEdits(program, value, scope.declarations.folder),
        ...planTimeEdits(value, facts),
      ]);
      const renamed = code`[for var in [{ ${quoteString(declaration.name)} = var.value }] : ${text}][0]`;
      return attributed(value, code`${attribute} = ${name === declaration.name ? text : renamed}`);
    });
    return attributed(header, code`validation {\n${lines(attributes)}}`);
  };
  const settings = [
    declaration.type ? attributed(declaration.type, `type = ${typeText(declaration.type)}`) : '',
    `nullable = ${!declaration.refusesNull && !replacesNull(declaration)}`,
    `sensitive = ${declaration.sensitive}`,
    `ephemeral = ${ephemeral}`,
    declaration.default ? attributed(declaration.default, code`default = ${quoted(declaration.default)}`) : '',
    ...declaration.validations.map(rule),
  ];
  const blocks = [
    code`variable "${name}" {\n${lines(settings)}}`,
    `output "value" {\nvalue = var.${name}\nephemeral = ${ephemeral}\n}`,
    providers.write(),
  ];

  program.addFile(`${call}/main.tf`, attributed(declaration.header, lines(blocks)));
  program.modules.push({ key: call, source: `./${call}`, directory: call });
  program.rename(`module.${call}.var.${name}`, declaration.label);
  const argument = declaration.sensitive
    ? sensitiveArgument(program, name, declaration, input)
    : input && attributed(input.expression, `${name} = ${input.reference}`);
  program.addBlock(
    attributed(declaration.header, code`module "${call}" {\nsource = "./${call}"\n${argument ?? ''}\n}`),
  );
  return `module.${call}.value`;
}

/** A default is passed too, so that it is marked like an input. */
function sensitiveArgument(
  program: Program,
  name: string,
  { default: fallback, ephemeral }: TypedDeclaration,
  input: Input | undefined,
): Code | undefined {
  if (fallback && !input?.neverNull) program.addSecret(constantValue(fallback));
  if (input) return attributed(input.expression, code`${name} = ${sensitiveInput(program, input, ephemeral)}`);
  return fallback && attributed(fallback, code`${name} = sensitive(${quoted(fallback)})`);
}

/** A provider configuration travels as its handle, which is a string. */
function typeText(type: Expression): string {
  const providerTypes = [...walk(type)].filter((node) => node.kind === 'call' && node.name === 'providerconfig');
  return editedText(
    type,
    providerTypes.map((span) => ({ span, text: 'string' })),
  );
}
