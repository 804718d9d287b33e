import type { Expression } from '#hcl';
import { type Address, type ComponentBlock, formatAddress, type StackBlock, type StackDeclarations } from '#stacks';

/** One instance of a stack: the root, or an embedded one. */
export interface Scope {
  readonly id: string;
  readonly address: Address;
  readonly declarations: StackDeclarations;
  /** The block that embeds it, and the place where that block's arguments are evaluated. */
  readonly caller?: { readonly block: StackBlock; readonly site: Site };
}

/** Where an expression of a component file is evaluated. */
export interface Site {
  readonly scope: Scope;
  readonly each?: { readonly forEach: Expression; readonly key: string };
}

/** Where any expression is evaluated: in a component file, or in the deployment files. */
export type Place = Site | 'deployment';

export interface Instance {
  readonly address: Address;
  readonly block: ComponentBlock;
  readonly site: Site;
}

export function rootScope(declarations: StackDeclarations): Scope {
  return { id: 'root', address: [], declarations };
}

export function siteOf(scope: Scope, block: { readonly forEach?: Expression }, key: string | undefined): Site {
  return block.forEach && key !== undefined ? { scope, each: { forEach: block.forEach, key } } : { scope };
}

export function childAddress(scope: Scope, { kind, name }: ComponentBlock | StackBlock, key?: string): Address {
  return [...scope.address, key === undefined ? { kind, name } : { kind, name, key }];
}

export function instanceOf(scope: Scope, block: ComponentBlock, key: string | undefined): Instance {
  return { address: childAddress(scope, block, key), block, site: siteOf(scope, block, key) };
}

/** A `removed` block passes the address that it stands in for. */
export function embeddedScope(site: Site, block: StackBlock, address: Address): Scope {
  if (!block.declarations) throw new Error(`The files of ${formatAddress(address)} were not loaded`);
  return { id: formatAddress(address), address, declarations: block.declarations, caller: { block, site } };
}

export function childScope(scope: Scope, block: StackBlock, key: string | undefined): Scope {
  return embeddedScope(siteOf(scope, block, key), block, childAddress(scope, block, key));
}

export function placeId(place: Place): string {
  return place === 'deployment' ? place : JSON.stringify([place.scope.id, place.each?.key]);
}
