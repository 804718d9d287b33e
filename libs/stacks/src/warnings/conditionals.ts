import { type Expression, expressionsIn, textOf, walk } from '#hcl';
import { listOf, quoted, type Report } from '../diagnostics.js';
import { blocksOfType } from '../loading/body.js';
import type { DeploymentDeclarations } from '../model.js';
import { entriesOf } from '../modules/module-files.js';
import { modulesIn, modulesUnder } from '../stack-tree.js';
import { argumentsOf, forEachOf, type Item, type OrderedItems } from '../validation/items.js';
import { StaticTypes, type StaticType, type TypeScope } from './static-types.js';

/** A value that must agree in type with others, and the attribute that holds it. */
interface Part {
  readonly name: string;
  readonly type: StaticType;
}

/** Types that locals build from each other can double in size at each level. */
const MAX_LEVELS = 4;

/** Warns where a conditional turns objects of different shapes into `map(string)`. */
export function warnOfLossyConditionals(
  items: OrderedItems,
  deployments: DeploymentDeclarations,
  report: Report,
): void {
  for (const [stack, own] of items) check(own.flatMap(expressionsOf), stack, report);

  const { locals } = deployments;
  const inputs = [...deployments.deployments.values()].flatMap((deployment) => deployment.inputs ?? []);
  const values = [...locals.values(), ...deployments.publishOutputs.values()].map(({ value }) => value);
  check([...inputs, ...values], { locals, variables: new Map() }, report);

  for (const { blocks, variables } of modulesUnder([...items.keys()].flatMap(modulesIn))) {
    const scope = { variables, locals: entriesOf(blocksOfType(blocks, 'locals')) };
    check(
      blocks.flatMap(({ body }) => expressionsIn(body)),
      scope,
      report,
    );
  }
}

function expressionsOf(item: Item): Expression[] {
  const config = item.kind === 'provider' && item.block.config ? expressionsIn(item.block.config) : [];
  return [forEachOf(item) ?? [], argumentsOf(item), config].flat();
}

function check(expressions: readonly Expression[], scope: TypeScope, report: Report): void {
  const types = new StaticTypes(scope);
  for (const expression of expressions.filter((each) => textOf(each).includes('?'))) {
    for (const node of walk(expression)) {
      if (node.kind !== 'conditional') continue;
      const arms = [node.whenTrue, node.whenFalse].map((arm) => ({ name: '', type: types.of(arm) }));
      const names = new Set(turnedIntoStrings(arms, false, MAX_LEVELS));
      if (names.size === 0) continue;
      report.warn(
        node,
        'Conditional turns values into strings',
        `The two results are objects of different shapes, so Terraform converts both to map(string). That makes a string of ${listOf([...names].map(quoted))}: true becomes "true", and 1 becomes "1". Give both the same attributes, with null for those that do not apply, or choose by index: [first, second][condition ? 0 : 1].`,
      );
    }
  }
}

/** Mirrors how HCL finds one type for several: like objects attribute by attribute, others as maps of one element type. */
function turnedIntoStrings(all: readonly Part[], inMap: boolean, levels: number): string[] {
  const parts = all.filter(({ type }) => type !== undefined);
  const types = parts.flatMap(({ type }) => (typeof type === 'object' ? type : []));
  if (types.length === 0) {
    const converts = inMap && parts.some(({ type }) => type === 'string');
    return converts ? parts.filter(({ type }) => type !== 'string').map(({ name }) => name) : [];
  }
  if (levels === 0 || types.length < parts.length || new Set(types).size === 1) return [];

  const members = parts.flatMap(membersOf);
  if (types.every(({ kind }) => kind === 'tuple' || kind === 'list')) {
    // Two items must agree whether the result is a tuple or a list. With more, that would have to be known.
    return types.length === 2 && members.length === 2 ? turnedIntoStrings(members, inMap, levels - 1) : [];
  }
  if (types.some(({ kind }) => kind === 'tuple' || kind === 'list')) return [];

  const names = new Set(members.map(({ name }) => name));
  const alike = types.every((type) => type.kind === 'object' && type.attributes.size === names.size);
  if (!alike) return turnedIntoStrings(members, true, levels - 1);
  return [...names].flatMap((name) => {
    const column = types.map((type) => ({
      name,
      type: type.kind === 'object' ? type.attributes.get(name) : undefined,
    }));
    return turnedIntoStrings(column, false, levels - 1);
  });
}

function membersOf({ name, type }: Part): Part[] {
  if (typeof type !== 'object') return [];
  if (type.kind === 'object') return [...type.attributes].map(([key, member]) => ({ name: key, type: member }));
  return type.kind === 'tuple'
    ? type.items.map((item) => ({ name, type: item }))
    : [{ name: name || '*', type: type.element }];
}
