import type { Attribute, Block, Span } from '#hcl';
import { didYouMean, type Report } from '../diagnostics.js';
import { argument, blocksOfType, keyName, lastLabel, namedValues } from '../loading/body.js';
import { decodeRequirement, fieldOf } from '../loading/provider-requirement.js';
import type { ProviderBlock, StackDeclarations } from '../model.js';
import { BUILT_IN_PROVIDER, impliedSource } from '../provider-source.js';

type Requirements = StackDeclarations['requiredProviders'];

const FIELDS = ['source', 'version'];

/** The built-in provider needs no entry, and is given one that points at `fallback`. */
export function decodeRequiredProviders(
  blocks: readonly Block[],
  fallback: Span | undefined,
  report: Report,
): Requirements {
  const entries = [...namedValues(blocks, 'provider requirement', report).values()];
  for (const entry of entries) checkEntry(entry, report);
  const requirements = new Map(entries.map((entry) => [entry.name, decodeRequirement(entry, report)]));
  if (fallback && !requirements.has('terraform')) {
    requirements.set('terraform', { source: BUILT_IN_PROVIDER, span: fallback });
  }
  return requirements;
}

export function decodeProvider(block: Block, requirements: Requirements): ProviderBlock {
  const [type = ''] = block.labels;
  return {
    name: lastLabel(block),
    header: block.header,
    type,
    requirement: requirements.get(type) ?? { source: impliedSource(type), span: block.header },
    forEach: argument(block, 'for_each'),
    config: blocksOfType(block.body.blocks, 'config')[0]?.body,
  };
}

function checkEntry(entry: Attribute, report: Report): void {
  if (!fieldOf(entry, 'source')) {
    const detail = `Write the entry as ${entry.name} = { source = "NAMESPACE/TYPE", version = "…" }.`;
    report.error(entry, 'Missing provider source', detail);
  }
  for (const { key } of entry.value.kind === 'object' ? entry.value.items : []) {
    const name = keyName(key) ?? '';
    if (FIELDS.includes(name)) continue;
    const detail = `An entry of required_providers takes "source" and "version", not "${name}".${didYouMean(name, FIELDS)}`;
    report.error(key, 'Unsupported argument', detail);
  }
}
