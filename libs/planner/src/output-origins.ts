import { attempt, Blocked, type Facts, type Instance, usesOfInput } from '#compiler';
import { type Expression, referencesIn, walk } from '#hcl';
import { formatAddress, type Module } from '#stacks';
import { dependenciesFirst } from './graph.js';

/*
 * An output that comes from resources and constants is in the state, which every plan of its component starts from. One
 * that comes from a data source was read under the identity of the job that stored it, which may be the apply's.
 */

export interface Origins {
  /** The types of the data sources that it comes from. */
  readonly dataSources: ReadonlySet<string>;
  /** It went through `nonsensitive()`. */
  readonly unmarked: boolean;
}

interface ModuleOrigins {
  readonly dataSources: Set<string>;
  readonly variables: Set<string>;
  unmarked: boolean;
}

const originsByModule = new WeakMap<Module, Map<string, ModuleOrigins>>();

/** Follows an output through its module, and through its inputs to the components upstream. `facts` asks for no job. */
export function originsOf(facts: Facts, start: Instance, output: string): Origins {
  const instances = new Map([[formatAddress(start.address), start]]);
  const noting: Facts = {
    ...facts,
    outputsOf: (instance) => {
      instances.set(formatAddress(instance.address), instance);
      return facts.outputsOf(instance);
    },
  };
  const origins = { dataSources: new Set<string>(), unmarked: false };
  dependenciesFirst([JSON.stringify([formatAddress(start.address), output])], (node) => {
    const [component = '', name = ''] = JSON.parse(node) as string[];
    const instance = instances.get(component);
    if (!instance?.block.module) return [];
    const { dataSources, variables, unmarked } = originsInModule(instance.block.module, name);
    for (const type of dataSources) origins.dataSources.add(type);
    origins.unmarked ||= unmarked;
    return [...variables].flatMap((variable) => {
      const uses = attempt(() => usesOfInput(noting, instance, variable));
      if (!(uses instanceof Blocked)) return uses.map((use) => JSON.stringify([use.component, use.output.name]));
      if (uses.obstacle.kind === 'waiting') throw uses;
      return [];
    });
  });
  return origins;
}

function originsInModule(module: Module, output: string): ModuleOrigins {
  const known = originsByModule.get(module) ?? new Map<string, ModuleOrigins>();
  originsByModule.set(module, known);
  const origins = known.get(output) ?? trace(module, output);
  known.set(output, origins);
  return origins;
}

function trace(module: Module, output: string): ModuleOrigins {
  const origins: ModuleOrigins = { dataSources: new Set(), variables: new Set(), unmarked: false };
  const argumentsOf = (type: string, label: string | undefined, name: string): Expression[] =>
    module.blocks
      .filter((block) => block.type === type && block.labels[0] === label)
      .flatMap(({ body }) => body.attributes.flatMap((each) => (each.name === name ? [each.value] : [])));

  const expressions = new Set(argumentsOf('output', output, 'value'));
  for (const expression of expressions) {
    origins.unmarked ||= [...walk(expression)].some(
      (node) => node.kind === 'call' && node.name.endsWith('nonsensitive'),
    );
    for (const { root, steps } of referencesIn(expression)) {
      const [name = '', ...rest] = steps.map((step) => step.name);
      if (root.name === 'data') origins.dataSources.add(name);
      if (root.name === 'var') origins.variables.add(name);
      if (root.name === 'local') for (const each of argumentsOf('locals', undefined, name)) expressions.add(each);
      const child = root.name === 'module' ? module.calls.find((call) => call.name === name)?.module : undefined;
      if (!child) continue;

      const [forEach, count] = [argumentsOf('module', name, 'for_each'), argumentsOf('module', name, 'count')];
      const picked = rest[forEach.length + count.length];
      for (const wanted of picked !== undefined && child.outputs.has(picked) ? [picked] : child.outputs.keys()) {
        const inner = originsInModule(child, wanted);
        for (const type of inner.dataSources) origins.dataSources.add(type);
        origins.unmarked ||= inner.unmarked;
        for (const variable of inner.variables)
          for (const each of [...argumentsOf('module', name, variable), ...forEach]) expressions.add(each);
      }
    }
  }
  return origins;
}
