import { type PlanMode, ROOT_MODULE } from '#contracts';
import { quoteString, type Value, writeValue } from '#hcl';
import { formatAddress, type Module, type ModuleOutput, type ModuleVariable, type ProviderSlot } from '#stacks';
import { attempt, Blocked, mapAll } from './blocked.js';
import { attributed, code, lines } from './code.js';
import { addProviders } from './component-providers.js';
import type { Facts } from './facts.js';
import { liftImports } from './imports.js';
import { type Input, recordedInput, sensitiveInput, writeRecord } from './inputs.js';
import { patchModules } from './module-patches.js';
import { secretsOfModule } from './module-secrets.js';
import { addModuleTree } from './module-tree.js';
import { replacesNull } from './nulls.js';
import { type Compiled, Program } from './program.js';
import { refuseProviderIn } from './provider-choice.js';
import type { Instance, Scope } from './scope.js';
import { inputOf, Translator } from './translator.js';
import { typedValue } from './typed-value.js';

export interface ComponentRequest {
  readonly instance: Instance;
  readonly mode: PlanMode;
  /** The provider configurations that its stored resources belong to. */
  readonly stateProviders: readonly ProviderSlot[];
  /** The inputs that it was last applied with. */
  readonly recordedInputs?: Value;
}

export interface CompiledComponent extends Compiled {
  readonly outputs: { name: string; sensitive: boolean }[];
}

const PURPOSE = { tokens: true, forProvider: false };

export function compileComponent(facts: Facts, request: ComponentRequest): CompiledComponent {
  const { instance, mode } = request;
  const { module, header } = instance.block;
  const program = new Program();
  if (mode === 'forget') return { ...program.finish(), outputs: [] };
  if (!module) throw new Error(`The module of ${formatAddress(instance.address)} was not loaded`);

  // First, so that no package that an expression reads a file from takes the module's directory.
  const source = addModuleTree(program, module);
  const translator = new Translator(program, facts, PURPOSE);
  const inputs = mapAll(module.variables.values(), (variable) => {
    const input =
      mode === 'normal' || mode === 'adopt'
        ? declaredInput(translator, instance, variable)
        : inputOrRecorded(translator, request, variable);
    return input ? [{ variable, ...input }] : [];
  }).flat();
  for (const input of inputs) refuseProviderIn(program, input, `var.${input.variable.name}`);
  for (const secret of secretsOfModule(module)) program.addSecret(secret);
  const providers = addProviders(translator, instance, module, request.stateProviders);

  const settings = [
    `source = ${quoteString(source)}`,
    providers.length > 0 ? code`providers = {\n${lines(providers)}}` : '',
    ...inputs.map(({ variable: { name, sensitive, ephemeral }, ...input }) =>
      attributed(
        input.expression,
        code`${name} = ${sensitive ? sensitiveInput(program, input, ephemeral) : input.reference}`,
      ),
    ),
  ];
  program.addBlock(attributed(header, code`module "${ROOT_MODULE.call}" {\n${lines(settings)}}`));

  patchModules(program, module, facts);
  if (mode === 'normal') liftImports(program, module);

  const recorded = inputs
    .filter(({ variable }) => !variable.ephemeral)
    .map((each) => [each.variable.name, each.reference] as const);
  const record = code`output "${ROOT_MODULE.inputsOutput}" {\nsensitive = true\nvalue = ${writeRecord(recorded)}\n}`;
  program.addBlock(attributed(header, record, { echo: true }));
  const outputs = addOutputs(program, module);
  return { ...program.finish(), outputs };
}

function declaredInput(translator: Translator, { block, site }: Instance, variable: ModuleVariable): Input | undefined {
  const fixed = block.module?.sourceInputs.get(variable.name);
  // The engine computes a source before it plans, when it can follow few references.
  if (typeof fixed === 'object') return { reference: writeValue(fixed), expression: block.header, constant: fixed };
  const input = fixed === 'unset' ? undefined : inputOf(translator, block.inputs, site, variable.name);
  if (input) return withDefault(translator, site.scope, variable, input);
  if (variable.default) return undefined;
  const detail = `The module's variable "${variable.name}" has no default. Set it in inputs.`;
  throw Blocked.at(block.header, 'Missing required inputs for component', detail);
}

/** In Stacks a null takes the variable's default, which it does not in the call of a module. */
function withDefault(translator: Translator, scope: Scope, variable: ModuleVariable, input: Input): Input | undefined {
  if (input.neverNull || !replacesNull(variable)) return input;
  if (input.constant?.kind === 'null') return undefined;
  const declaration = { ...variable, label: `var.${variable.name}`, validations: [] };
  return { reference: typedValue(translator, scope, declaration, input), expression: input.expression };
}

/** A destroy or refresh falls back on the recorded input if the configuration no longer gives one. */
function inputOrRecorded(
  translator: Translator,
  { instance, recordedInputs }: ComponentRequest,
  variable: ModuleVariable,
): Input | undefined {
  const { block, site } = instance;
  // Tried on a scratch program, since a blocked translation leaves partial output behind.
  const trial = attempt(() =>
    inputOf(new Translator(new Program(), translator.facts, PURPOSE), block.inputs, site, variable.name),
  );
  const usable = trial instanceof Blocked ? trial.obstacle.kind === 'waiting' : trial !== undefined;
  const recorded =
    !usable &&
    !variable.ephemeral &&
    recordedInputs &&
    recordedInput(translator.program, recordedInputs, variable.name);
  return recorded ? { ...recorded, expression: block.header } : declaredInput(translator, instance, variable);
}

function addOutputs(program: Program, module: Module): CompiledComponent['outputs'] {
  const kept = [...module.outputs.values()].filter(({ ephemeral }) => !ephemeral);
  const write = ({ name, sensitive }: ModuleOutput): string =>
    `output "${name}" {\nsensitive = ${sensitive}\nvalue = module.${ROOT_MODULE.call}.${name}\n}`;
  for (const output of kept) program.addBlock(attributed(output.header, write(output)));
  return kept.map(({ name, sensitive }) => ({ name, sensitive }));
}
