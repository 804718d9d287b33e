import { posix } from 'node:path';
import { type Block, type Body, type JsonSchema, parseJson, parseNative, referencesIn } from '#hcl';
import type { PlanArchive } from './archive.js';

const MODULE_FILE = /^tfconfig\/m-([^/]*)\/(.+)$/s;
const OVERRIDE_FILE = /(^|_)override\.(tf|tofu)(\.json)?$/;

const PROVISIONERS = { provisioner: { labels: 1, schema: { bare: ['when', 'on_failure'], literal: ['connection'] } } };
const JSON_SCHEMA: JsonSchema = {
  blocks: {
    resource: { labels: 2, schema: { blocks: PROVISIONERS } },
    removed: { labels: 0, schema: { blocks: PROVISIONERS, bare: ['from'] } },
  },
  // These hold strings that are no templates, and need not parse as such.
  literal: ['check', 'data', 'locals', 'module', 'output', 'terraform', 'variable'],
};

export interface ProvisionerBlocks {
  /** By `resourceKey`. */
  byResource: Map<string, Block[]>;
  /** The files that may have provisioners, and did not parse. */
  unreadable: string[];
}

/** Names a resource block within the whole configuration. */
export function resourceKey(calls: readonly string[], type: string, name: string): string {
  return [...calls.flatMap((call) => ['module', call]), type, name].join('.');
}

/** From the plan's own copy of the configuration, which has exactly the files that its engine read. */
export function provisionerBlocks(archive: PlanArchive): ProvisionerBlocks {
  const found: ProvisionerBlocks = { byResource: new Map(), unreadable: [] };
  const files = archive.configuration
    .flatMap(([member, content]) => {
      const [, module, name] = MODULE_FILE.exec(member) ?? [];
      return module !== undefined && name && mayHaveProvisioner(name, content) ? [{ module, name, content }] : [];
    })
    // An override's provisioners replace all of the resource's, and overrides apply in the order of their names.
    .sort(
      (a, b) => Number(OVERRIDE_FILE.test(a.name)) - Number(OVERRIDE_FILE.test(b.name)) || (a.name < b.name ? -1 : 1),
    );
  if (files.length === 0) return found;

  const folders = moduleFolders(archive);
  for (const { module, name, content } of files) {
    const filename = posix.join(folders.get(module) ?? '', name);
    const body = parse(content.toString(), filename);
    if (!body) found.unreadable.push(filename);
    for (const block of body?.blocks ?? []) {
      const provisioners = block.body.blocks.filter(({ type }) => type === 'provisioner');
      const key = provisioners.length > 0 && keyOf(module ? module.split('.') : [], block);
      if (key) found.byResource.set(key, provisioners);
    }
  }
  return found;
}

/** JSON can spell the word with escapes. */
function mayHaveProvisioner(name: string, content: Buffer): boolean {
  return content.includes('provisioner') || (name.endsWith('.json') && /\\u00[67]/.test(content.toString()));
}

function moduleFolders(archive: PlanArchive): Map<string, string> {
  const modules = JSON.parse(archive.member('tfconfig/modules.json').toString()) as { Key: string; Dir: string }[];
  return new Map(modules.map(({ Key, Dir }) => [Key, Dir]));
}

function parse(text: string, filename: string): Body | undefined {
  return (filename.endsWith('.json') ? parseJson(text, filename, JSON_SCHEMA) : parseNative(text, filename)).body;
}

function keyOf(calls: readonly string[], { type, labels, body }: Block): string | undefined {
  if (type === 'resource') return resourceKey(calls, labels[0] ?? '', labels[1] ?? '');
  const from = type === 'removed' && body.attributes.find(({ name }) => name === 'from');
  const [reference] = from ? referencesIn(from.value) : [];
  if (!reference) return undefined;
  const path = [reference.root.name, ...reference.steps.map(({ name }) => name ?? '')];
  // An address may spell out the mode, as in `resource.aws_instance.web`.
  const modules = path.slice(0, path.length - 2 - (path.length % 2)).filter((_, index) => index % 2 === 1);
  return resourceKey([...calls, ...modules], path.at(-2) ?? '', path.at(-1) ?? '');
}
