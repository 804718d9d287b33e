import {
  attempt,
  Blocked,
  childAddress,
  childScope,
  expressionId,
  type Facts,
  type Instance,
  instanceOf,
  mapAll,
  type Scope,
  selectInstances,
  type Site,
  targetsIn,
} from '#compiler';
import { type Expression, expressionsIn } from '#hcl';
import { type ComponentBlock, formatAddress, isLogin, objectShape, type StackBlock, type Target } from '#stacks';
import { expand, keysOf } from './instances.js';

type Call = ComponentBlock | StackBlock;

/**
 * The instances that must be applied before this one: all that its arguments refer to, whether or not the module takes
 * the input, and all that the blocks of the stacks around it wait for. A login component stands for its own.
 */
export function dependenciesOf(facts: Facts, instance: Instance): Map<string, Instance> {
  const walk = new DependencyWalk(facts);
  walk.instance(instance);
  return walk.found;
}

/** What a deferred instance or block waits for, as far as that can be told: instances, and blocks with unknown keys. */
export function awaitedBy(
  facts: Facts,
  deferred: Instance | { call: Call; scope: Scope },
): { instances: string[]; blocks: string[] } {
  const blocks = new Set<string>();
  const walk = new DependencyWalk(facts, blocks);
  attempt(() => ('call' in deferred ? walk.ordering(deferred.call, deferred.scope) : walk.instance(deferred)));
  return { instances: [...walk.found.keys()], blocks: [...blocks] };
}

class DependencyWalk {
  readonly found = new Map<string, Instance>();
  readonly #visited = new Set<string>();

  /** With `unknownBlocks`, a block whose keys are not known is noted there, and does not block the walk. */
  constructor(
    private readonly facts: Facts,
    private readonly unknownBlocks?: Set<string>,
  ) {}

  instance({ address, block, site }: Instance): void {
    const id = formatAddress(address);
    if (this.#visited.has(id)) return;
    this.#visited.add(id);
    const expressions = [block.inputs, ...block.providers.map(({ value }) => value)];
    mapAll(expressions, (expression) => this.expression(expression, site));
    this.ordering(block, site.scope);
  }

  expression(expression: Expression | undefined, site: Site): void {
    const targets = expression ? targetsIn(expression) : [];
    if (!expression || targets.length === 0) return;
    const id = expressionId(expression, site);
    if (this.#visited.has(id)) return;
    this.#visited.add(id);
    mapAll(targets, (target) => this.#target(target, site, expression));
  }

  ordering({ forEach, dependsOn }: Call, scope: Scope): void {
    this.expression(forEach, { scope });
    mapAll(dependsOn, ({ kind, name }) => {
      const call = callIn(scope, kind, name);
      if (call && !this.#notesUnknown(call, scope)) this.#call(call, scope, keysOf(this.facts, scope, call));
    });
    if (scope.caller) this.ordering(scope.caller.block, scope.caller.site.scope);
  }

  #target(target: Target, site: Site, expression: Expression): void {
    const { kind, name } = target;
    const { scope } = site;
    const call = callIn(scope, kind, name);
    const provider = kind === 'provider' ? scope.declarations.providers.get(name) : undefined;

    if (kind === 'local') this.expression(scope.declarations.locals.get(name)?.value, { scope });
    if (kind === 'var' && scope.caller?.block.inputs) {
      const { block, site: outer } = scope.caller;
      const shape = block.inputs && objectShape(block.inputs, outer.scope.declarations.locals);
      this.expression(shape ? shape.get(name) : block.inputs, outer);
    }
    if (call && !this.#notesUnknown(call, scope))
      this.#call(call, scope, selectInstances(this.facts, site, call, target, expression).keys);
    if (provider) {
      this.expression(provider.forEach, { scope });
      // Without a key, a reference such as component.cluster[each.key] counts for every instance.
      const { keys, picked } = selectInstances(this.facts, site, provider, target, expression);
      const [key] = picked ? keys : [];
      const inner =
        provider.forEach && key !== undefined ? { scope, each: { forEach: provider.forEach, key } } : { scope };
      mapAll(provider.config ? expressionsIn(provider.config) : [], (each) => this.expression(each, inner));
    }
  }

  #notesUnknown(call: Call, scope: Scope): boolean {
    if (!this.unknownBlocks) return false;
    const keys = attempt(() => keysOf(this.facts, scope, call));
    if (keys instanceof Blocked) this.unknownBlocks.add(formatAddress(childAddress(scope, call)));
    return keys instanceof Blocked;
  }

  #call(call: Call, scope: Scope, keys: readonly (string | undefined)[]): void {
    this.expression(call.forEach, { scope });
    mapAll(keys, (key) => {
      if (call.kind === 'component') return this.#add(instanceOf(scope, call, key));
      const embedded = childScope(scope, call, key);
      const { instances, blocked } = expand(this.facts, embedded);
      mapAll(blocked.values(), (each) => {
        throw each;
      });
      instances.forEach((instance) => this.#add(instance));
      // An output may pass on a variable, and with it a dependency from outside.
      mapAll(embedded.declarations.outputs.values(), ({ value }) => this.expression(value, { scope: embedded }));
    });
  }

  #add(instance: Instance): void {
    if (isLogin(instance.block)) this.instance(instance);
    else this.found.set(formatAddress(instance.address), instance);
  }
}

function callIn({ declarations }: Scope, kind: string, name: string): Call | undefined {
  if (kind === 'component') return declarations.components.get(name);
  return kind === 'stack' ? declarations.stacks.get(name) : undefined;
}
