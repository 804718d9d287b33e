import { constantValue, referencesIn, type Attribute, type Expression } from '#hcl';
import { targetOf, type Target } from '#stacks';
import { Bindings } from './bindings.js';
import { mapAll } from './blocked.js';
import { attributed, quoted, type Code } from './code.js';
import { bindDeploymentTarget } from './deployment-references.js';
import type { Facts } from './facts.js';
import type { Program } from './program.js';
import { providerFunctionEdits } from './provider-functions.js';
import { placeId, type Place } from './scope.js';
import { sensitiveArguments, standsAlone } from './sensitive-calls.js';
import { bindStackTarget } from './stack-references.js';

export interface Purpose {
  /** False where a stand-in serves: only plans and applies are given identities. */
  readonly tokens: boolean;
  /** The values go to a provider's configuration, which is evaluated afresh at apply. */
  readonly forProvider: boolean;
}

/** Brings the user's expressions into a root module, along with everything that they refer to. */
export class Translator {
  constructor(
    readonly program: Program,
    readonly facts: Facts,
    readonly purpose: Purpose,
  ) {}

  forProvider(): Translator {
    return new Translator(this.program, this.facts, { ...this.purpose, forProvider: true });
  }

  /** A part of an expression gets the bindings of the whole, which may allow for a missing member. */
  inline(expression: Expression, place: Place, whole = expression): Code {
    const bindings = new Bindings();
    mapAll(targetsIn(whole), (target) => {
      if (target.kind === 'local') bindings.set(['local'], target.name, this.#local(target.name, place));
      else if (place === 'deployment') bindDeploymentTarget(this, bindings, target, whole);
      else bindStackTarget(this, bindings, target, place, whole);
    });
    for (const argument of sensitiveArguments(expression)) this.program.addSecret(constantValue(argument));
    const declarations = place === 'deployment' ? this.facts.configuration.root : place.scope.declarations;
    const edits = providerFunctionEdits(expression, declarations, (each) => this.program.providers.require(each));
    return attributed(expression, bindings.around(quoted(expression, edits)));
  }

  /** A reference to a local that holds the expression's value. */
  value(expression: Expression, place: Place): string {
    return this.once(expressionId(expression, place), () => {
      const value = this.inline(expression, place);
      const computed = sensitiveArguments(expression).filter(
        (each) => !constantValue(each) && standsAlone(each, expression),
      );
      for (const each of computed) this.program.addComputedSecret(each, this.inline(each, place, expression));
      return this.program.local(expression, computed.length > 0 ? this.program.afterValidation(value) : value);
    });
  }

  once(id: string, define: () => string): string {
    return this.program.once(`${this.purpose.forProvider} ${id}`, define);
  }

  #local(name: string, place: Place): string {
    const local = localsAt(place, this.facts).get(name);
    if (!local) throw new Error(`local.${name} passed validation but is not declared`);
    return this.value(local.value, place === 'deployment' ? place : { scope: place.scope });
  }
}

const targetsByExpression = new WeakMap<Expression, Target[]>();

export function targetsIn(expression: Expression): Target[] {
  const targets =
    targetsByExpression.get(expression) ?? referencesIn(expression).flatMap((each) => targetOf(each) ?? []);
  targetsByExpression.set(expression, targets);
  return targets;
}

export function localsAt(place: Place, { configuration }: Facts): ReadonlyMap<string, Attribute> {
  return place === 'deployment' ? configuration.deployments.locals : place.scope.declarations.locals;
}

/** Tells apart the evaluations of one configuration's expressions, also from one process to the next. */
export function expressionId({ source, start, end }: Expression, place: Place): string {
  return `${placeId(place)} ${source.locate(start, start).filename}:${start}-${end}`;
}
