import { type Block, type JsonSchema, referencesIn } from '#hcl';
import type { PlanArchive } from './archive.js';
import { moduleFiles, parseModuleFile } from './module-files.js';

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

export function provisionerBlocks(archive: PlanArchive): ProvisionerBlocks {
  const found: ProvisionerBlocks = { byResource: new Map(), unreadable: [] };
  const files = moduleFiles(archive)
    .filter(({ name, content }) => mayHaveProvisioner(name, content))
    // An override's provisioners replace all of the resource's, and overrides apply in the order of their names.
    .sort(
      (a, b) => Number(OVERRIDE_FILE.test(a.name)) - Number(OVERRIDE_FILE.test(b.name)) || (a.name < b.name ? -1 : 1),
    );
  for (const file of files) {
    const body = parseModuleFile(file, JSON_SCHEMA);
    if (!body) found.unreadable.push(file.filename);
    for (const block of body?.blocks ?? []) {
      const provisioners = block.body.blocks.filter(({ type }) => type === 'provisioner');
      const key = provisioners.length > 0 && keyOf(file.calls, block);
      if (key) found.byResource.set(key, provisioners);
    }
  }
  return found;
}

/** JSON can spell the word with escapes. */
function mayHaveProvisioner(name: string, content: Buffer): boolean {
  return content.includes('provisioner') || (name.endsWith('.json') && /\\u00[67]/.test(content.toString()));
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
