import type { NamedValue } from '#contracts';
import { constantValue, type Expression, walk, writeValue } from '#hcl';
import type { Target } from '#stacks';
import { stringsIn } from './answers.js';
import type { Bindings } from './bindings.js';
import { Blocked } from './blocked.js';
import { attributed } from './code.js';
import type { ExpressionWriter, Facts } from './facts.js';
import type { Program } from './program.js';

/**
 * Stands for the unknown parts of a deployment's planned outputs. A question is only ever planned, so it stays unknown.
 */
const UNKNOWN = 'jsondecode(timestamp())';

/** Binds what a reference in a deployment file reads. */
export function bindDeploymentTarget(
  translator: ExpressionWriter,
  bindings: Bindings,
  target: Target,
  expression: Expression,
): void {
  const { facts, program, purpose } = translator;
  const { kind, name } = target;
  switch (kind) {
    case 'identity_token': {
      const jwt = program.ephemeralVariable(
        purpose.tokens ? { kind: 'token', name, audience: audienceOf(facts, name) } : { kind: 'stand-in' },
      );
      return bindings.set([kind, name], 'jwt', jwt);
    }
    case 'store':
      return bindStore(translator, bindings, target, expression);
    case 'upstream_input': {
      const outputs = facts.pinned.upstreams.find((upstream) => upstream.name === name)?.outputs ?? [];
      const stack = facts.configuration.deployments.upstreamInputs.get(name)?.stack;
      requireMember(
        target,
        0,
        outputs.map((output) => output.name),
        expression,
        (output) => ({
          summary: 'Upstream output is not published',
          detail: `Stack "${stack}" has not published "${output}". Give it a publish_output block of that name, and apply it first.`,
        }),
      );
      return bindLiterals(program, bindings, target, outputs);
    }
    case 'deployment':
      return bindLiterals(program, bindings, target, facts.deploymentAttributes?.(name, target.rest[0]?.name) ?? []);
    case 'context':
      return facts.context && bindings.set([], kind, writeValue(facts.context));
    default:
      return undefined;
  }
}

function bindLiterals(
  program: Program,
  bindings: Bindings,
  { kind, name, rest }: Target,
  attributes: readonly NamedValue[],
): void {
  const bound = bindings.open([kind, name]);
  for (const { name: attribute, value, sensitive } of attributes) {
    if ((rest[0]?.name ?? attribute) !== attribute) continue;
    if (sensitive) program.addSecret(value);
    const literal = writeValue(value, () => UNKNOWN);
    bound.set(attribute, sensitive ? `sensitive(${literal})` : literal);
  }
}

function bindStore(
  { facts, program }: ExpressionWriter,
  bindings: Bindings,
  target: Target,
  expression: Expression,
): void {
  const name = target.name.slice('varset.'.length);
  const block = facts.configuration.deployments.stores.get(name);
  const store = facts.pinned.stores.find((pinned) => pinned.name === name);
  const [label] = Object.values(block?.variableSet ?? {});
  if (!store) {
    const detail = `There is no variable set "${label}". Create it with "stackd varset create".`;
    throw Blocked.at(block?.header ?? target.span, 'Unknown variable set', detail);
  }

  const path = ['store', 'varset', name];
  const stable = target.rest[0]?.name === 'stable';
  const wanted = requireMember(target, stable ? 1 : 0, store.keys, expression, (key) => ({
    summary: 'Unknown variable in variable set',
    detail: `Variable set "${label}" has no ${block?.category} variable "${key}". Add it with "stackd varset set".`,
  }));
  const bound = bindings.open(stable ? [...path, 'stable'] : path);
  if (stable) {
    for (const [key, value] of store.stable) {
      if (!wanted.includes(key)) continue;
      // It has no mark, so that it can be a for_each key, but a variable set does not say which values are secrets.
      program.addSecret(value);
      bound.set(key, writeValue(value));
    }
  } else {
    for (const key of wanted) bound.set(key, program.ephemeralVariable({ kind: 'store', store: name, key }));
  }
}

/** The members that a reference reads. Naming a missing one is an error, unless the expression allows for that. */
function requireMember(
  { rest }: Target,
  position: number,
  members: readonly string[],
  expression: Expression,
  explain: (member: string) => { summary: string; detail: string },
): readonly string[] {
  const step = rest[position];
  if (step?.name === undefined) return members;
  if (members.includes(step.name)) return [step.name];
  if ([...walk(expression)].some((node) => node.kind === 'call' && ['try', 'can'].includes(node.name))) return [];
  const { summary, detail } = explain(step.name);
  throw Blocked.at(step.node, summary, detail);
}

function audienceOf(facts: Facts, name: string): string[] {
  const token = facts.configuration.deployments.identityTokens.get(name);
  if (!token) throw new Error(`identity_token.${name} passed validation but is not declared`);
  const { audience } = token;
  const value =
    constantValue(audience) ??
    facts.answer({
      key: `audience ${name}`,
      write: (translator) => attributed(audience, translator.value(audience, 'deployment')),
    });
  const strings = stringsIn(value);
  if (!strings?.length) throw Blocked.at(audience, 'Invalid audience', 'An audience is a set of one or more strings.');
  return [...new Set(strings)];
}
