import { type PlanMode, ROOT_MODULE } from '#contracts';
import type { Value } from '#hcl';
import { formatAddress, type Module, type ModuleOutput, type ModuleVariable, type ProviderSlot } from '#stacks';
import { attempt, Blocked, mapAll } from './blocked.js';
import { attributed, code, objectCode, render } from './code.js';
import { addProviders } from './component-providers.js';
import type { Facts } from './facts.js';
import { liftImports } from './imports.js';
import { type Input, recordedInput, writeRecord } from './inputs.js';
import { openLogin } from './logins.js';
import { addModuleCall, declaredInput } from './module-call.js';
import { patchModules } from './module-patches.js';
import { secretsOfModule } from './module-secrets.js';
import { addModuleTree } from './module-tree.js';
import { type Compiled, Program, type Reached } from './program.js';
import { refuseProviderIn } from './provider-choice.js';
import type { Instance } from './scope.js';
import { inputOf, Translator } from './translator.js';
import type { UpstreamUse } from './upstream.js';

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
  readonly reached: Reached;
}

const PURPOSE = { tokens: true, forProvider: false, openLogin };

export function compileComponent(facts: Facts, request: ComponentRequest): CompiledComponent {
  const { instance, mode } = request;
  const { module, header } = instance.block;
  const program = new Program();
  if (mode === 'forget') return { ...program.finish(), outputs: [], reached: program.reached };
  if (!module) throw new Error(`The module of ${formatAddress(instance.address)} was not loaded`);

  // First, so that no package that an expression reads a file from takes the module's directory.
  const source = addModuleTree(program, module, ROOT_MODULE.call);
  const translator = new Translator(program, facts, { ...PURPOSE, destroys: mode === 'destroy' });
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

  addModuleCall(program, { name: ROOT_MODULE.call, header, source, providers, inputs });

  patchModules(program, module, facts);
  if (mode === 'normal') liftImports(program, module);

  const recorded = inputs
    .filter(({ variable }) => !variable.ephemeral)
    .map((each) => [each.variable.name, each.reference] as const);
  const record = code`output "${ROOT_MODULE.inputsOutput}" {\nsensitive = true\nvalue = ${writeRecord(recorded)}\n}`;
  program.addBlock(attributed(header, record, { echo: true }));
  const outputs = addOutputs(program, module);
  const variables = code`output "${ROOT_MODULE.variablesOutput}" {\nsensitive = true\nvalue = ${objectCode(recorded)}\n}\n`;
  const variablesFile = { path: 'variables.tf', text: render(variables).text };
  return { ...program.finish(), outputs, variablesFile, reached: program.reached };
}

/** The upstream outputs that one input of an instance reads. */
export function usesOfInput(facts: Facts, { block, site }: Instance, name: string): readonly UpstreamUse[] {
  const scratch = new Program();
  inputOf(new Translator(scratch, facts, { tokens: false, forProvider: false }), block.inputs, site, name);
  return scratch.finish().uses;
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
