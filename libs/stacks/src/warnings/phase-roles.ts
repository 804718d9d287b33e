import type { Report } from '../diagnostics.js';
import { LOGIN_FORM } from '../logins.js';
import type { ComponentBlock, StackBlock, StackDeclarations } from '../model.js';
import { objectShape } from '../object-shape.js';
import { slotId } from '../provider-source.js';
import type { Target } from '../target.js';
import { idOf, targetsIn, targetsOfItem, type OrderedItems } from '../validation/items.js';
import { outputReference } from '../validation/outputs.js';
import { identityReads } from './caller-identity.js';

/** What a value, or a provider's configuration, is computed from. */
interface Origins {
  readonly applying?: boolean;
  /** A sensitive output of a component. */
  readonly secret?: string;
}

type OriginsByName = ReadonlyMap<string, Origins>;

/** Warns of what is read under the plan's role and then used by the apply. */
export class PhaseRoles {
  readonly #results = new Map<StackDeclarations, Map<string, OriginsByName>>();

  constructor(
    private readonly items: OrderedItems,
    private readonly report: Report,
  ) {}

  /** Gives the origins of the stack's outputs. */
  through(stack: StackDeclarations, inputs: OriginsByName = new Map()): OriginsByName {
    const known = this.#results.get(stack) ?? new Map<string, OriginsByName>();
    const key = JSON.stringify([...inputs].map(([name, { applying, secret }]) => [name, applying, Boolean(secret)]));
    const outputs = known.get(key) ?? this.#follow(stack, inputs);
    this.#results.set(stack, known.set(key, outputs));
    return outputs;
  }

  #follow(stack: StackDeclarations, inputs: OriginsByName): OriginsByName {
    const values = new Map([...inputs].map(([name, origins]) => [`var.${name}`, origins]));
    values.set('terraform.applying', { applying: true });
    const outputsByCall = new Map<ComponentBlock | StackBlock, OriginsByName>();
    const outputs = new Map<string, Origins>();

    const originsOf = (targets: readonly Target[]): Origins =>
      combined(
        targets.map((target) => {
          const output = outputReference(target, stack);
          return output ? outputsByCall.get(output.call)?.get(output.name) : values.get(idOf(target));
        }),
      );

    for (const item of this.items.get(stack) ?? []) {
      if (item.kind === 'call') {
        const { block } = item;
        const given =
          block.kind === 'stack' ? this.#embedded(block, stack, originsOf) : this.#component(block, originsOf);
        outputsByCall.set(block, given);
        continue;
      }
      const origins = originsOf(targetsOfItem(item));
      if (item.kind === 'output') outputs.set(item.block.name, origins);
      // Whoever is given a provider is not given what configures it, but does act in its role.
      else values.set(item.id, item.kind === 'provider' ? { applying: origins.applying } : origins);

      if (item.kind === 'provider' && origins.secret) {
        const detail = `${item.id} is configured from ${origins.secret}. If that output is a credential from a data source, it is read while planning, so it has the plan's rights and may expire before the apply. Let the provider log in by itself with an identity token, or take the credential from ${LOGIN_FORM}`;
        this.report.warn(item.header, 'Provider may apply with a credential read at plan time', detail);
      }
    }
    return outputs;
  }

  #embedded(
    block: StackBlock,
    { locals }: StackDeclarations,
    originsOf: (targets: Target[]) => Origins,
  ): OriginsByName {
    const shape = (block.inputs && objectShape(block.inputs, locals)) ?? [];
    const inputs = new Map([...shape].map(([name, value]) => [name, originsOf(targetsIn(value))]));
    return block.declarations ? this.through(block.declarations, inputs) : new Map();
  }

  #component({ name, module, providers }: ComponentBlock, originsOf: (targets: Target[]) => Origins): OriginsByName {
    if (!module) return new Map();
    const byPhase = new Set(
      providers.filter(({ value }) => originsOf(targetsIn(value)).applying).map(({ slot }) => slotId(slot)),
    );

    for (const { block } of identityReads(module).filter(({ slot }) => byPhase.has(slotId(slot)))) {
      const detail = `This provider's configuration depends on terraform.applying. Data sources are read while planning, so ${block.labels.join('.')} gives the plan's role, and the apply records that role wherever it is used. Pass the role that you mean as an input. An account or tenant id is safe if both roles share it.`;
      this.report.warn(block.header, "Caller identity is the plan's role", detail);
    }

    const secrets = [...module.outputs.values()].filter(({ sensitive, ephemeral }) => sensitive && !ephemeral);
    return new Map(secrets.map((output) => [output.name, { secret: `component.${name}.${output.name}` }]));
  }
}

function combined(all: readonly (Origins | undefined)[]): Origins {
  return {
    applying: all.some((origins) => origins?.applying),
    secret: all.find((origins) => origins?.secret)?.secret,
  };
}
