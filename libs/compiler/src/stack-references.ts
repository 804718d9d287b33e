import { quoteString, type Expression } from '#hcl';
import { formatAddress, type ComponentBlock, type StackBlock, type Target } from '#stacks';
import type { Bindings } from './bindings.js';
import { Blocked, mapAll } from './blocked.js';
import { forEachKeys } from './keys.js';
import { providerHandle } from './provider-choice.js';
import { childScope, instanceOf, type Site } from './scope.js';
import { selectInstances } from './selection.js';
import { outputValue, variableValue } from './stack-values.js';
import type { Translator } from './translator.js';

/** Binds what a reference in a component file reads. What is left unbound, the engine knows or reports. */
export function bindStackTarget(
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
  if (variable) bindings.set([kind], name, variableValue(translator, site.scope, variable));
  if (provider) {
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
      const wanted = (output: { name: string }): boolean => attribute === undefined || output.name === attribute;
      for (const [output, value] of outputsOf(translator, site, call, key, wanted)) outputs.set(output, value);
    });
  }
}

function outputsOf(
  translator: Translator,
  { scope }: Site,
  call: ComponentBlock | StackBlock,
  key: string | undefined,
  wanted: (output: { name: string }) => boolean,
): [string, string][] {
  if (call.kind === 'stack') {
    const embedded = childScope(scope, call, key);
    const outputs = [...embedded.declarations.outputs.values()].filter(wanted);
    return mapAll(outputs, (output) => [output.name, outputValue(translator, embedded, output)]);
  }
  const instance = instanceOf(scope, call, key);
  const component = formatAddress(instance.address);
  const { outputs, pending } = translator.facts.outputsOf(instance);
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
