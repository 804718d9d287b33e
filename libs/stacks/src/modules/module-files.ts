import type { EngineName } from '#contracts';
import type { Attribute, Block } from '#hcl';
import type { Loader } from '../loading/loader.js';
import type { ModuleBlock } from '../module-model.js';
import type { Folder } from '../source-tree.js';

export const MODULE_FILENAME: Record<EngineName, RegExp> = {
  terraform: /\.tf(\.json)?$/,
  opentofu: /\.(tf|tofu)(\.json)?$/,
};
const OVERRIDE_FILENAME = /(^|_)override\.(tf|tofu)(\.json)?$/;

/** Terraform ignores `.tofu` files. On OpenTofu, `x.tofu` replaces `x.tf`, and `x.tofu.json` replaces `x.tf.json`. */
export function moduleFilenames(folder: Folder, loader: Loader): string[] {
  const all = new Set(loader.files.named(folder, MODULE_FILENAME.opentofu));
  const forTerraform = loader.files.named(folder, MODULE_FILENAME.terraform);
  if (all.size > forTerraform.length) loader.enginesDiffer = true;
  if (loader.engine === 'terraform') return forTerraform;

  const replaced = forTerraform.filter((name) => all.has(name.replace(MODULE_FILENAME.terraform, '.tofu$1')));
  for (const name of replaced) all.delete(name);
  return [...all];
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
