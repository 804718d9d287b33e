import type { Attribute, Block } from '#hcl';
import { filenameIn, listOf } from '../diagnostics.js';
import type { Loader } from '../loading/loader.js';
import type { ModuleBlock } from '../module-model.js';
import type { Folder } from '../source-tree.js';

const TERRAFORM_FILENAME = /\.tf(\.json)?$/;
const OPENTOFU_FILENAME = /\.tofu(\.json)?$/;
const OVERRIDE_FILENAME = /(^|_)override\.(tf|tofu)(\.json)?$/;

/** A configuration means the same on either engine, so `.tofu` files count only in a module that has no others. */
export function moduleFilenames(folder: Folder, { files, report }: Loader): string[] {
  const shared = files.named(folder, TERRAFORM_FILENAME);
  const openTofuOnly = files.named(folder, OPENTOFU_FILENAME);
  if (shared.length === 0) return openTofuOnly;
  if (openTofuOnly.length > 0) {
    report.add({
      severity: 'warning',
      summary: 'Module mixes .tf and .tofu files',
      detail: `OpenTofu reads ${listOf(openTofuOnly.map((file) => filenameIn(folder, file)))}, but stackd learns a module's variables, outputs, providers, imports and calls from its .tf files. Declare those there.`,
    });
  }
  return shared;
}

/** A module's top-level blocks with override files merged in, or undefined if a file did not parse. */
export function readModuleBlocks(folder: Folder, names: readonly string[], loader: Loader): ModuleBlock[] | undefined {
  const parsed = names.map((file) => ({ file, body: loader.files.parseModuleFile(folder, file) }));
  if (parsed.some(({ body }) => !body)) return undefined;

  const all = parsed.flatMap(({ file, body }) => (body?.blocks ?? []).map((block) => ({ file, block })));
  const merged = all.filter(({ file }) => !OVERRIDE_FILENAME.test(file));
  for (const override of all.filter(({ file }) => OVERRIDE_FILENAME.test(file))) {
    const position = merged.findIndex(({ block }) => isSameObject(block, override.block));
    const base = merged[position];
    // Blocks without labels hold named entries. Those come last, and the later of two entries wins.
    if (base) merged[position] = overridden(base, override);
    else merged.push(override);
  }
  return merged;
}

/** The entries of blocks such as `locals`, by name. */
export function entriesOf(blocks: readonly Block[]): Map<string, Attribute> {
  return new Map(blocks.flatMap(({ body }) => body.attributes).map((attribute) => [attribute.name, attribute]));
}

function isSameObject(a: Block, b: Block): boolean {
  return a.type === b.type && a.labels.length > 0 && a.labels.join('.') === b.labels.join('.');
}

function overridden(base: ModuleBlock, override: ModuleBlock): ModuleBlock {
  // A module call belongs to the file that has the `source` in force.
  const movesSource = base.block.type === 'module' && entriesOf([override.block]).has('source');
  const { file, block } = movesSource ? override : base;
  const attributes = [...entriesOf([base.block, override.block]).values()];
  const replaced = new Set(override.block.body.blocks.map(({ type }) => type));
  const blocks = [...base.block.body.blocks.filter(({ type }) => !replaced.has(type)), ...override.block.body.blocks];
  return { file, block: { ...block, body: { ...block.body, attributes, blocks } } };
}
