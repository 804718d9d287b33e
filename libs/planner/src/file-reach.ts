import { posix } from 'node:path';
import { ROOT_MODULE } from '#contracts';
import { type Block, type Body, childrenOf, constantString, type Expression, type TemplatePart } from '#hcl';
import { type Folder, type Module, modulesUnder, unwrapped } from '#stacks';

/*
 * Which files code could read, going by its text. The engine runs in a folder of generated files, so a path leads into
 * the upload only by `path.module` and its kin, by `..`, or by a file function of a stack file. Paths here are relative
 * to the stack's folder.
 */

/** A file or a folder. With `isPrefix`, also whatever else starts with its text. */
export interface NamedPath {
  readonly path: string;
  readonly isPrefix: boolean;
}

export type Trait =
  /** Its plan can differ although no file and no input does. */
  | 'impure'
  /** A path is computed, or goes to a provider or a program, which may follow it to others. */
  | 'any-data'
  | 'any-file'
  /** It has the name of a module file or a stack file, which a computed path could end in. */
  | 'names-code'
  /** It reads by a path whose start is computed, and which may therefore be absolute. */
  | 'computed-read'
  | 'absolute-path'
  | 'any-template';

export interface Reach {
  readonly traits: Set<Trait>;
  readonly paths: NamedPath[];
  /** Those with `..` that may yet be joined to any folder. */
  readonly relative: NamedPath[];
  /** What `templatefile()` renders. A template can call functions too. */
  readonly templates: NamedPath[];
}

const IMPURE_FUNCTIONS = new Set(['bcrypt', 'pathexpand', 'plantimestamp', 'templatestring', 'timestamp', 'uuid']);
const FILE_FUNCTION = /^(abspath|file\w*|templatefile)$/;

/** They run a program, read another state, change with the time, or keep a file that no job's directory has. */
const IMPURE_BLOCKS = new Set([
  ...['external', 'template_file', 'terraform_remote_state', 'tfe_outputs'].map((type) => `data.${type}`),
  ...['acme_certificate', 'time_rotating', 'tls_locally_signed_cert', 'tls_self_signed_cert'].map(asResource),
  ...['local_file', 'local_sensitive_file'].map(asResource),
]);

const READING_ARGUMENTS: Partial<Record<string, readonly string[]>> = {
  archive_file: ['source_dir', 'source_file'],
  local_file: ['filename'],
  local_sensitive_file: ['filename'],
};

/** In the outline of a string, these characters stand for what is no literal text. */
const COMPUTED = '\ue000';
const ANCHORS: Partial<Record<string, string>> = { module: '\ue001', root: '\ue002', cwd: '\ue003' };
const ANCHOR = /[\ue001-\ue003]/;
const WORD = /[^\s"'`=:,;()|&<>]+/g;
const GLOB = /\*+|\?|\[.*?\]|\{.*?\}/g;
const PARENT = /(^|[/\\\ue000])\.\.($|[/\\\ue000])/;
const ABSOLUTE = /^(~|\/[^/]+)\/./;
const CODE_NAME = /\.(tf|tofu|tfcomponent|tfstack|terraform)(\.lock)?(\.json|\.hcl)?$/;

const reachOfTrees = new WeakMap<Module, Reach>();
const reachOfExpressions = new WeakMap<Expression, Reach>();

/** Of a component's module and all that it calls. */
export function reachOfModule(root: Module): Reach {
  const known = reachOfTrees.get(root);
  if (known) return known;
  const reach = emptyReach();
  for (const { folder, blocks } of modulesUnder([root])) {
    const finder = new Finder(reach, [pathOf(folder), pathOf(root.folder), ROOT_MODULE.folder], ROOT_MODULE.folder);
    for (const block of blocks) finder.block(block);
  }
  reachOfTrees.set(root, reach);
  return reach;
}

/** Of an expression in a stack file of this folder. */
export function reachOfExpression(expression: Expression, folder: Folder): Reach {
  const known = reachOfExpressions.get(expression);
  if (known) return known;
  const reach = emptyReach();
  new Finder(reach, [], pathOf(folder)).expression(expression);
  reachOfExpressions.set(expression, reach);
  return reach;
}

/** Of strings that come from elsewhere, such as upstream outputs. */
export function reachOfTexts(texts: readonly string[]): Reach {
  const reach = emptyReach();
  const finder = new Finder(reach, [], '.');
  for (const text of texts) finder.string(text);
  return reach;
}

/** Where a job has the folder. */
export function pathOf({ package: home, path }: Folder): string {
  return home ? posix.join(ROOT_MODULE.folder, 'modules', home.name, path) : path;
}

export function within(folder: string, { path, isPrefix }: NamedPath): NamedPath {
  // A prefix that ends in a whole step is a folder.
  const isFolder = /(^|\/)\.{0,2}$/.test(path);
  return { path: posix.join(folder, path, '.').replace(/\/$/, ''), isPrefix: isPrefix && !isFolder };
}

class Finder {
  constructor(
    private readonly reach: Reach,
    /** In the order of `ANCHORS`. */
    private readonly anchors: readonly string[],
    /** Where a file function starts a relative path. */
    private readonly start: string,
  ) {}

  block({ type, labels: [label = ''], body }: Block): void {
    if (IMPURE_BLOCKS.has(`${type}.${label}`)) this.reach.traits.add('impure');
    const attributes = body.attributes.filter(({ name }) => type !== 'module' || name !== 'source');
    for (const { name, value } of attributes) {
      if (READING_ARGUMENTS[label]?.includes(name)) this.#read(outlineOf(value));
    }
    this.#body({ ...body, attributes });
  }

  expression(node: Expression): void {
    const { traits } = this.reach;
    if (node.kind === 'template') return this.#template(node.parts);
    if (anchorOf(node)) return this.string(outlineOf(node));
    const name = node.kind === 'call' ? node.name.replace(/^core::/, '') : '';
    if (IMPURE_FUNCTIONS.has(name)) traits.add('impure');
    if (name === 'dirname') traits.add('any-file');
    if (name === 'abspath') traits.add('any-data');

    const children = childrenOf(node);
    if (FILE_FUNCTION.test(name)) {
      const parts = children.splice(0, name === 'fileset' ? 2 : 1);
      const outline = parts.map(outlineOf).join('/');
      const path = this.#read(name === 'fileset' ? outline.replaceAll(GLOB, COMPUTED) : outline);
      if (name === 'templatefile' && path) this.reach.templates.push(path);
      else if (name === 'templatefile') traits.add('any-template');
      children.push(...parts.flatMap(computedPartsOf));
    }
    for (const child of children) this.expression(child);
  }

  /** Any string may be a path, or a command with paths in it. */
  string(outline: string): void {
    const { traits } = this.reach;
    if (ABSOLUTE.test(outline)) traits.add('absolute-path');
    if (outline.includes(ROOT_MODULE.upload)) traits.add('any-file');
    for (const word of outline.match(WORD) ?? []) {
      if (CODE_NAME.test(word)) traits.add('names-code');
      if (!ANCHOR.test(word) && !PARENT.test(word)) continue;
      traits.add('any-data');
      // A name with a space in it goes on past its first word.
      this.#path(word.slice(Math.max(0, word.search(ANCHOR))), { isPrefix: word !== outline });
    }
  }

  #body({ attributes, blocks }: Body): void {
    for (const { name, value } of attributes) {
      const isProse = (name === 'description' || name === 'error_message') && constantString(value) !== undefined;
      if (!isProse) this.expression(value);
    }
    for (const block of blocks) this.block(block);
  }

  #template(parts: readonly TemplatePart[]): void {
    this.string(outlineOfParts(parts));
    for (const part of parts) {
      if (part.kind === 'interpolation' && !anchorOf(part.expression)) this.expression(part.expression);
      if (part.kind === 'if') {
        this.expression(part.condition);
        this.#template(part.whenTrue);
        this.#template(part.whenFalse);
      }
      if (part.kind === 'for') {
        this.expression(part.collection);
        this.#template(part.body);
      }
    }
  }

  /** Gives the path if none of it is computed. */
  #read(outline: string): NamedPath | undefined {
    const { traits } = this.reach;
    if (/^[/~]/.test(outline)) traits.add('impure');
    if (outline.includes(COMPUTED)) traits.add('any-data');
    if (!outline.startsWith(COMPUTED)) return this.#path(outline, { start: this.start, isPrefix: false });
    traits.add('computed-read');
    this.string(outline);
    return undefined;
  }

  #path(outline: string, { start, isPrefix }: { start?: string; isPrefix: boolean }): NamedPath | undefined {
    const anchor = this.anchors[Object.values(ANCHORS).indexOf(outline[0])];
    const rest = outline.replace(/^[\ue000-\ue003]\/?/, '').replaceAll('\\', '/');
    const [literal = '', ...computed] = rest.split(/[\ue000-\ue003]/);
    if (computed.some((text) => PARENT.test(text))) this.reach.traits.add('any-file');
    // Its ending shows that it is no code, and other files count as it is.
    if (/\.\w+$/.test(computed.at(-1) ?? '') && !CODE_NAME.test(outline)) return undefined;

    const named = { path: literal, isPrefix: isPrefix || computed.length > 0 };
    const folder = anchor ?? start;
    const path = folder === undefined ? undefined : within(folder, named);
    if (path) this.reach.paths.push(path);
    else this.reach.relative.push(named);
    return computed.length > 0 ? undefined : path;
  }
}

function emptyReach(): Reach {
  return { traits: new Set(), paths: [], relative: [], templates: [] };
}

function asResource(type: string): string {
  return `resource.${type}`;
}

function anchorOf(node: Expression): string | undefined {
  const isPath = node.kind === 'attribute' && node.target.kind === 'variable' && node.target.name === 'path';
  return isPath ? ANCHORS[node.name] : undefined;
}

function outlineOf(expression: Expression): string {
  const node = unwrapped(expression);
  return anchorOf(node) ?? (node.kind === 'template' ? outlineOfParts(node.parts) : COMPUTED);
}

function outlineOfParts(parts: readonly TemplatePart[]): string {
  const pieces = parts.map((part) => {
    if (part.kind === 'text') return part.value;
    return (part.kind === 'interpolation' && anchorOf(part.expression)) || COMPUTED;
  });
  return pieces.join('');
}

/** What the outline of a path leaves out. */
function computedPartsOf(expression: Expression): Expression[] {
  const node = unwrapped(expression);
  const isPlain = node.kind === 'template' && node.parts.every(({ kind }) => kind !== 'if' && kind !== 'for');
  return (isPlain ? childrenOf(node) : [node]).filter((part) => !anchorOf(part));
}
