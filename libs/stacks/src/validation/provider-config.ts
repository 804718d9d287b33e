import { constantString, referencesInBody, walk, type Body, type Expression, type Reference } from '#hcl';
import { keyName } from '../loading/body.js';

/** The references in a provider's `config`, without those to the iterators of `dynamic` blocks. */
export function configReferences(config: Body): Reference[] {
  const iterators = new Set(config.source.verbatim ? [] : jsonIterators(config));
  return referencesInBody(config).filter(({ root }) => !iterators.has(root.name));
}

/** In JSON syntax only the provider's schema tells a block from an object, so nested blocks are parsed as objects. */
function jsonIterators({ attributes }: Body): string[] {
  const nested = attributes.flatMap(({ value }) => [...walk(value)]).flatMap(propertiesOf);
  return [...attributes, ...nested].flatMap(({ name, value }) => {
    if (name === 'iterator') return constantString(value) ?? [];
    const objects = value.kind === 'tuple' ? value.items : [value];
    return name === 'dynamic' ? objects.flatMap(propertiesOf).map((label) => label.name) : [];
  });
}

function propertiesOf(node: Expression): { name: string; value: Expression }[] {
  return node.kind === 'object' ? node.items.map(({ key, value }) => ({ name: keyName(key) ?? '', value })) : [];
}
