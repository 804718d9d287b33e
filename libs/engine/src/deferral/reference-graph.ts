import { posix } from 'node:path';
import type { Diagnostic } from '#contracts';
import { type Block, type JsonSchema, rangeOf, type Reference, referencesIn, referencesInBody } from '#hcl';
import type { PlanArchive } from '../plan/archive.js';
import { type ModuleFile, moduleFiles, parseModuleFile } from '../plan/module-files.js';

const REFERRING = { bare: ['depends_on', 'replace_triggered_by'] };
const RESOURCE = { labels: 2, schema: REFERRING };
const JSON_SCHEMA: JsonSchema = {
  blocks: {
    resource: RESOURCE,
    data: RESOURCE,
    ephemeral: RESOURCE,
    module: { labels: 1, schema: REFERRING },
    output: { labels: 1, schema: { ...REFERRING, literal: ['description'] } },
    locals: { labels: 0, schema: {} },
  },
  literal: ['check', 'terraform', 'variable'],
};

/** These arguments of a module call hold up all that is in the module. */
const CALL_ARGUMENTS = ['count', 'for_each', 'depends_on', 'lifecycle'];
/** The roots of references whose names have three parts. */
const MODES = ['data', 'ephemeral'];

/**
 * What refers to what in a plan's configuration. The engines skip whatever follows a failed block without naming it.
 * Nodes are addresses from the root module, without instance keys: `module.a.local.b`, and `module.a.*` for all of a module.
 */
export class ReferenceGraph {
  /** The nodes that are `resource` blocks. */
  readonly resources = new Set<string>();
  readonly #dependants = new Map<string, Set<string>>();
  readonly #blocks: { node: string; block: Block; filename: string }[] = [];

  constructor(archive: PlanArchive) {
    for (const file of moduleFiles(archive)) {
      for (const block of parseModuleFile(file, JSON_SCHEMA)?.blocks ?? []) this.#addBlock(file, block);
    }
  }

  /** The resources or module calls that are declared or imported there: several if a module is called more than once. */
  nodesAt({ filename, start }: NonNullable<Diagnostic['range']>): { node: string; isImport: boolean }[] {
    const inFile = this.#blocks.filter((each) => each.filename === posix.normalize(filename));
    return inFile.flatMap(({ node, block }) => {
      const range = rangeOf(block);
      return range.start.line <= start.line && start.line <= range.end.line
        ? [{ node, isImport: block.type === 'import' }]
        : [];
    });
  }

  /** All that refers to the node, however indirectly. */
  dependantsOf(node: string): Set<string> {
    const found = new Set(this.#dependants.get(node));
    for (const each of found) for (const next of this.#dependants.get(each) ?? []) found.add(next);
    return found;
  }

  #addBlock({ calls, filename }: ModuleFile, block: Block): void {
    const { type, labels, body } = block;
    const scope = calls.flatMap((call) => ['module', call]);
    const add = (path: string[], references: Reference[]): string => this.#addNode(scope, path, references);
    const declare = (node: string): void => void this.#blocks.push({ node, block, filename });

    if (type === 'locals') {
      for (const { name, value } of body.attributes) add(['local', name], referencesIn(value));
    } else if (type === 'output') {
      add([type, ...labels], referencesInBody(body));
    } else if (type === 'resource' || MODES.includes(type)) {
      const node = add(type === 'resource' ? [...labels] : [type, ...labels], referencesInBody(body));
      if (type === 'resource') this.resources.add(node);
      declare(node);
    } else if (type === 'module') {
      const call = [type, ...labels];
      declare(add(call, []));
      this.#link([...scope, ...call, '*'], [...scope, '*']);
      for (const { name, value } of body.attributes)
        add(CALL_ARGUMENTS.includes(name) ? call : [...call, 'var', name], referencesIn(value));
    } else if (type === 'import') {
      const [to] = body.attributes.flatMap(({ name, value }) => (name === 'to' ? referencesIn(value) : []));
      const others = body.attributes.flatMap(({ name, value }) => (name === 'to' ? [] : referencesIn(value)));
      if (to) declare(add(namesOf(to), others));
    }
  }

  #addNode(scope: string[], path: string[], references: Reference[]): string {
    const node = [...scope, ...path];
    this.#link(scope, node);
    this.#link(node, [...scope, '*']);
    for (const reference of references) this.#link([...scope, ...targetOf(reference)], node);
    return node.join('.');
  }

  #link(dependency: string[], dependant: string[]): void {
    const key = dependency.join('.');
    this.#dependants.set(key, (this.#dependants.get(key) ?? new Set<string>()).add(dependant.join('.')));
  }
}

function namesOf({ root, steps }: Reference): string[] {
  return [root.name, ...steps.flatMap(({ node }) => (node.kind === 'attribute' ? [node.name] : []))];
}

function targetOf(reference: Reference): string[] {
  const names = namesOf(reference);
  const [root = '', name = '', third] = names;
  if (root === 'module') return third === undefined ? [root, name, '*'] : [root, name, 'output', third];
  if (root === 'resource') return names.slice(1, 3);
  return names.slice(0, MODES.includes(root) ? 3 : 2);
}
