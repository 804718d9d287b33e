import { type Expression, expressionsIn, type Reference, referencesIn } from '#hcl';
import { didYouMean, listOf, quoted, type Report } from '../diagnostics.js';
import { isLogin, LOGIN_FORM, whyNoLogin } from '../logins.js';
import type { StackDeclarations } from '../model.js';
import type { Target } from '../target.js';
import { argumentsOf, forEachOf, type Item } from './items.js';
import { describeCall, outputReference, outputsOf } from './outputs.js';
import { configReferences } from './provider-config.js';
import {
  checkDeclared,
  checkProviderFunctions,
  reportMissingAttribute,
  wellFormed,
  type Language,
} from './references.js';

const FROM_DEPLOYMENT = "Only deployment files have it. Declare a variable, and set that in the deployment's inputs.";
const FROM_MODULE = "Only modules have it. Give the value out of a component's module as an output.";

const COMPONENT_LANGUAGE: Language = {
  forms: {
    var: 'var.NAME',
    local: 'local.NAME',
    component: 'component.NAME',
    stack: 'stack.NAME',
    provider: 'provider.TYPE.NAME',
    each: 'each.key or each.value',
    terraform: 'terraform.applying',
  },
  foreign: new Map([
    ['identity_token', FROM_DEPLOYMENT],
    ['store', FROM_DEPLOYMENT],
    ['upstream_input', FROM_DEPLOYMENT],
    ['deployment', FROM_DEPLOYMENT],
    ['context', 'Only the approval checks of deployment files have it.'],
    ['data', FROM_MODULE],
    ['module', FROM_MODULE],
    ['path', 'Only modules have paths. Here, a relative path starts in the folder of this file.'],
    ['self', 'A block of a stack cannot refer to itself.'],
    ['count', 'Stacks repeat blocks with for_each, which gives each.key and each.value.'],
  ]),
};

interface Place {
  readonly stack: StackDeclarations;
  readonly expressions: readonly Expression[];
  readonly hasEach: boolean;
}

export function checkItemReferences(item: Item, stack: StackDeclarations, report: Report): void {
  const forEach = forEachOf(item);
  checkExpressions(argumentsOf(item), forEach, stack, report);
  if (item.kind === 'provider' && item.block.config) {
    const place = { stack, expressions: expressionsIn(item.block.config), hasEach: forEach !== undefined };
    checkPlace(place, report, configReferences(item.block.config));
  }
  for (const dependency of item.kind === 'call' ? item.block.dependsOn : []) {
    checkDeclared(dependency, dependency.kind, dependency.kind === 'stack' ? stack.stacks : stack.components, report);
  }
}

/** A block's `for_each`, and its other expressions. */
export function checkExpressions(
  expressions: readonly Expression[],
  forEach: Expression | undefined,
  stack: StackDeclarations,
  report: Report,
): void {
  if (forEach) checkPlace({ stack, expressions: [forEach], hasEach: false }, report);
  checkPlace({ stack, expressions, hasEach: forEach !== undefined }, report);
}

function checkPlace(place: Place, report: Report, references = place.expressions.flatMap(referencesIn)): void {
  for (const reference of references) checkReference(reference, place, report);
  for (const expression of place.expressions) checkProviderFunctions(expression, place.stack, report);
}

function checkReference(reference: Reference, place: Place, report: Report): void {
  const target = wellFormed(reference, COMPONENT_LANGUAGE, report);
  const { stack } = place;
  switch (target?.kind) {
    case 'var':
      checkDeclared(target, 'variable', stack.variables, report);
      break;
    case 'local':
      checkDeclared(target, 'local value', stack.locals, report);
      break;
    case 'provider':
      checkDeclared(target, 'provider', stack.providers, report);
      break;
    case 'component':
    case 'stack':
      checkDeclared(target, target.kind, target.kind === 'stack' ? stack.stacks : stack.components, report);
      checkOutput(target, place, report);
      break;
    case 'each':
      checkEach(target, place, report);
      break;
    case 'terraform':
      if (target.name === 'applying') break;
      report.error(
        target.span,
        'Invalid reference',
        `A stack has terraform.applying, but no terraform.${target.name}.`,
      );
      break;
    default:
  }
}

function checkEach({ name, span }: Target, { hasEach }: Place, report: Report): void {
  if (name !== 'key' && name !== 'value') {
    report.error(span, 'Invalid reference', `There is no each.${name}. Write each.key or each.value.`);
  } else if (!hasEach) {
    const detail = `each.${name} exists only in a block that has for_each, and not in the for_each argument itself.`;
    report.error(span, 'Reference to each outside for_each', detail);
  }
}

function checkOutput(target: Target, { stack, expressions }: Place, report: Report): void {
  const reference = outputReference(target, stack);
  const outputs = reference && outputsOf(reference.call);
  if (!reference || !outputs) return;

  const { call, name, step } = reference;
  const output = outputs.get(name);
  if (!output) {
    const names = [...outputs.keys()];
    const choices = names.length > 0 && names.length <= 10 ? ` It has ${listOf(names.map(quoted))}.` : '';
    const detail = `The ${describeCall(call)} has no output "${name}".${didYouMean(name, names) || choices}`;
    reportMissingAttribute(step.node, expressions, { summary: 'Reference to undeclared output', detail }, report);
  } else if (output.ephemeral && call.kind === 'component' && call.module && !isLogin(call)) {
    const detail = `The output "${name}" of ${describeCall(call)} is ephemeral, so it ends with that component's job. Move it to ${LOGIN_FORM} This component is not one, since ${whyNoLogin(call.module)}.`;
    report.error(step.node, 'Reference to an ephemeral output', detail);
  }
}
