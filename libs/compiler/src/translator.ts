import { type Attribute, constantValue, type Expression, quoteString } from '#hcl';
import {
  type ComponentBlock,
  formatAddress,
  isLogin,
  objectShape,
  type OutputBlock,
  type StackBlock,
  type Target,
  type VariableBlock,
} from '#stacks';
import { Bindings } from './bindings.js';
import { Blocked, mapAll } from './blocked.js';
import { attributed, type Code, quoted } from './code.js';
import { bindDeploymentTarget } from './deployment-references.js';
import { expressionId, providerFunctionEdits, sensitiveArguments, standsAlone, targetsIn } from './expressions.js';
import type { EphemeralSink, ExpressionWriter, Facts, Purpose } from './facts.js';
import { filePathEdits } from './file-calls.js';
import { applyTimeEdits, planTimeEdits } from './impure-calls.js';
import { type Input, writtenInput } from './inputs.js';
import { forEachKeys, inputKeys, selectInstances } from './keys.js';
import { mayBeNull } from './nulls.js';
import type { Program } from './program.js';
import { providerHandle } from './provider-choice.js';
import { childScope, type Instance, instanceOf, type Place, type Scope, type Site } from './scope.js';
import { typedValue } from './typed-value.js';

/** Ephemeral and of any type. A question is only ever planned, so it stays unknown. */
const UNOPENED = '(terraform.applying ? jsondecode(timestamp()) : jsondecode(timestamp()))';

/** Brings the user's expressions into a root module, along with everything that they refer to. */
export class Translator implements ExpressionWriter {
  constructor(
    readonly program: Program,
    readonly facts: Facts,
    readonly purpose: Purpose,
  ) {}

  forProvider(): Translator {
    return new Translator(this.program, this.facts, { ...this.purpose, forProvider: true });
  }

  forEphemeral(ephemeral: EphemeralSink | undefined): Translator {
    return new Translator(this.program, this.facts, { ...this.purpose, ephemeral });
  }

  forStorage(expression: Expression, label: string): Translator {
    const openLogin = (_: ExpressionWriter, { address }: Instance): never => {
      const detail = `${label} would be stored, but it reads the login component ${formatAddress(address)}. Only providers and ephemeral inputs can. If both share a local value or a variable, split that in two.`;
      throw Blocked.at(expression, 'Ephemeral value not allowed', detail);
    };
    return new Translator(this.program, this.facts, { ...this.purpose, openLogin });
  }

  /** A part of an expression gets the bindings of the `whole`, whose `try` or `can` may allow a missing member. */
  inline(expression: Expression, place: Place, whole = expression): Code {
    const bindings = new Bindings();
    mapAll(targetsIn(whole), (target) => {
      if (target.kind === 'local') bindings.set(['local'], target.name, this.#local(target.name, place));
      else if (place === 'deployment') bindDeploymentTarget(this, bindings, target, whole);
      else bindStackTarget(this, bindings, target, place, whole);
    });
    for (const argument of sensitiveArguments(expression)) this.program.addSecret(constantValue(argument));
    const declarations = place === 'deployment' ? this.facts.configuration.root : place.scope.declarations;
    this.program.reached.expressions.set(expression, declarations.folder);
    const edits = [
      ...providerFunctionEdits(expression, declarations, (each) => this.program.providers.require(each)),
      ...filePathEdits(this.program, expression, declarations.folder),
      ...planTimeEdits(expression, this.facts),
      ...applyTimeEdits(this, bindings, expression, place),
    ];
    return attributed(expression, bindings.around(quoted(expression, edits)));
  }

  value(expression: Expression, place: Place): string {
    return this.#once(expressionId(expression, place), () => {
      const value = this.inline(expression, place);
      const computed = sensitiveArguments(expression).filter(
        (each) => !constantValue(each) && standsAlone(each, expression),
      );
      for (const each of computed) this.program.addComputedSecret(each, this.inline(each, place, expression));
      return this.program.local(expression, computed.length > 0 ? this.program.afterValidation(value) : value);
    });
  }

  variable(scope: Scope, variable: VariableBlock): string {
    const { program, facts, purpose } = this;
    // The root stack's variables cannot depend on components, so providers need no copy of their own.
    if (purpose.forProvider && !scope.caller) {
      return new Translator(program, facts, { ...purpose, forProvider: false }).variable(scope, variable);
    }
    const label = `var.${variable.name}`;
    const writer = this.forEphemeral(variable.ephemeral ? { label } : undefined);
    return writer.#once(`${scope.id} ${label}`, () => {
      const { caller } = scope;
      const input = caller
        ? inputOf(writer, caller.block.inputs, caller.site, variable.name)
        : deploymentInput(writer, variable);
      if (!input && !variable.default) {
        const { header } = caller?.block ?? facts.deployment;
        throw Blocked.at(
          header,
          'Missing required input',
          `Variable "${variable.name}" has no default. Set it in inputs.`,
        );
      }
      if (!variable.default && input?.constant?.kind === 'null') {
        const giver = caller ? `Stack "${caller.block.name}"` : `Deployment "${facts.deployment.name}"`;
        const detail = `${giver} gives null for "${variable.name}", which has no default. Give it a value, or declare default = null.`;
        throw Blocked.at(caller ? input.expression : variable.header, 'No value for required variable', detail);
      }
      // As in Stacks, an embedded stack takes a null that is computed.
      const refusesNull = !caller && !variable.default;
      return typedValue(this, scope, { ...variable, label, refusesNull }, input);
    });
  }

  output(scope: Scope, output: OutputBlock): string {
    const label = `output "${output.name}"`;
    const writer = this.forEphemeral(output.ephemeral ? { label } : undefined);
    return writer.#once(`${scope.id} ${label}`, () => {
      const input = { reference: writer.value(output.value, { scope }), expression: output.value };
      return typedValue(this, scope, { ...output, label, validations: [] }, input);
    });
  }

  #once(id: string, define: () => string): string {
    const { forProvider, ephemeral } = this.purpose;
    return this.program.once(`${forProvider} ${ephemeral !== undefined} ${id}`, define);
  }

  #local(name: string, place: Place): string {
    const local = localsAt(place, this.facts).get(name);
    if (!local) throw new Error(`local.${name} passed validation but is not declared`);
    return this.value(local.value, place === 'deployment' ? place : { scope: place.scope });
  }
}

function localsAt(place: Place, { configuration }: Facts): ReadonlyMap<string, Attribute> {
  return place === 'deployment' ? configuration.deployments.locals : place.scope.declarations.locals;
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

/** Translates one attribute of `inputs`, alone where syntax allows, so that a token reaches only the jobs that use it. */
export function inputOf(
  translator: ExpressionWriter,
  inputs: Expression | undefined,
  place: Place,
  name: string,
): Input | undefined {
  if (!inputs) return undefined;
  const shape = objectShape(inputs, localsAt(place, translator.facts));
  if (shape) {
    const expression = shape.get(name);
    if (!expression) return undefined;
    const reference = translator.value(expression, place);
    return { reference, expression, constant: constantValue(expression), neverNull: !mayBeNull(expression) };
  }
  if (!inputKeys(translator.facts, place, inputs).includes(name)) return undefined;
  return { reference: `${translator.value(inputs, place)}[${quoteString(name)}]`, expression: inputs };
}

/** Binds what a reference in a component file reads. The engine resolves or reports any other reference. */
function bindStackTarget(
  translator: Translator,
  bindings: Bindings,
  target: Target,
  site: Site,
  expression: Expression,
): void {
  const { kind, name } = target;
  const { components, stacks, providers, variables } = site.scope.declarations;
  const variable = kind === 'var' && variables.get(name);
  const call = (kind === 'component' && components.get(name)) || (kind === 'stack' && stacks.get(name));
  const provider = kind === 'provider' && providers.get(name);

  if (kind === 'each') bindings.set([kind], name, eachValue(translator, target, site));
  if (kind === 'terraform' && translator.purpose.destroys)
    bindings.set([kind], name, translator.program.ephemeralVariable({ kind: 'applying' }));
  if (variable) bindings.set([kind], name, translator.variable(site.scope, variable));
  if (provider) {
    translator.program.holdsProviders = true;
    const path = [kind, provider.type];
    const handle = (key?: string): string => quoteString(providerHandle(site.scope, provider, key));
    if (!provider.forEach) return bindings.set(path, provider.name, handle());
    const instances = bindings.open([...path, provider.name]);
    for (const key of forEachKeys(translator.facts, site.scope, provider.forEach)) instances.set(key, handle(key));
  }
  if (call) {
    const { keys, attribute } = selectInstances(translator.facts, site, call, target, expression);
    bindings.open([kind, name]);
    mapAll(keys, (key) => {
      const outputs = bindings.open(key === undefined ? [kind, name] : [kind, name, key]);
      for (const [output, value] of outputsOf(translator, site, call, key, attribute)) outputs.set(output, value);
    });
  }
}

function outputsOf(
  translator: Translator,
  { scope }: Site,
  call: ComponentBlock | StackBlock,
  key: string | undefined,
  attribute: string | undefined,
): [string, string][] {
  const wanted = (output: { name: string }): boolean => attribute === undefined || output.name === attribute;
  if (call.kind === 'stack') {
    const embedded = childScope(scope, call, key);
    const outputs = [...embedded.declarations.outputs.values()].filter(wanted);
    return mapAll(outputs, (output) => [output.name, translator.output(embedded, output)]);
  }
  const instance = instanceOf(scope, call, key);
  if (isLogin(call)) {
    const login = translator.purpose.openLogin?.(translator, instance);
    const outputs = [...(call.module?.outputs.values() ?? [])].filter(wanted);
    return outputs.map(({ name }) => [name, login ? `${login}.${name}` : UNOPENED]);
  }
  const component = formatAddress(instance.address);
  const { outputs, pending } = translator.facts.outputsOf(instance, attribute);
  const followsApply = pending && translator.purpose.forProvider;
  return outputs
    .filter(wanted)
    .map((output) => [output.name, translator.program.upstream({ component, output, followsApply })]);
}

function eachValue(translator: Translator, { name, span }: Target, { scope, each }: Site): string {
  if (each && name === 'key') return quoteString(each.key);
  // Only an instance that is being destroyed can be missing from its for_each.
  if (!each || !forEachKeys(translator.facts, scope, each.forEach).includes(each.key)) {
    throw Blocked.at(
      span,
      'Instance is no longer in for_each',
      `This instance needs each.${name} to be destroyed. Put its key back into for_each until it is gone.`,
    );
  }
  return `[for key, value in ${translator.value(each.forEach, { scope })} : value if key == ${quoteString(each.key)}][0]`;
}
