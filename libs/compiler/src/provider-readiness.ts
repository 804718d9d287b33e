import { hasUnknown, referencesIn, referencesInBody, type Expression, type Reference } from '#hcl';
import { targetOf } from '#stacks';
import { Blocked, mapAll } from './blocked.js';
import { attributed, tupleCode } from './code.js';
import type { Facts } from './facts.js';
import { Program } from './program.js';
import type { ProviderInstance } from './provider-choice.js';
import { placeId } from './scope.js';
import { Translator } from './translator.js';

/** Defers unless every value that the provider's configuration reads is known. */
export function requireKnownConfiguration(facts: Facts, { block, site }: ProviderInstance): void {
  if (!block.config) return;
  const reads = referencesInBody(block.config).flatMap((reference) => standalonePart(reference) ?? []);
  const scratch = new Program();
  mapAll(reads, (read) => new Translator(scratch, facts, { tokens: false, forProvider: false }).inline(read, site));
  if (!scratch.finish().uses.some(({ output }) => hasUnknown(output.value))) return;

  const name = `provider.${block.type}.${block.name}`;
  const answer = facts.answer({
    key: `known ${name} ${placeId(site)}`,
    // can() is unknown unless its argument is wholly known, and tells nothing else of it.
    write: (translator) =>
      attributed(block.header, tupleCode(reads.map((read) => ['can(', translator.inline(read, site), ')']))),
  });
  if (hasUnknown(answer)) {
    throw new Blocked({ kind: 'deferred', reason: `the configuration of ${name} is not known until apply` });
  }
}

/** The longest start of a reference that means something on its own: not past a splat, or an index by a loop variable. */
function standalonePart(reference: Reference): Expression | undefined {
  const target = targetOf(reference);
  if (!target || target.kind === 'terraform') return undefined;
  const end = reference.steps.findIndex(
    ({ node }) => node.kind === 'splat' || (node.kind === 'index' && !referencesIn(node.key).every(targetOf)),
  );
  return reference.steps.at(end === -1 ? -1 : end - 1)?.node;
}
