import { posix } from 'node:path';
import { isUtf8Text, notUtf8, parseJson, parseNative, type Body, type JsonSchema, type SyntaxProblem } from '#hcl';
import { filenameIn, type Report } from '../diagnostics.js';
import type { Folder, MissingFile, SourceTree } from '../source-tree.js';
import { idOf } from './folder-cache.js';
import { COMPONENT_FILE, DEPLOYMENT_FILE, MODULE_FILE } from './schemas.js';

export const COMPONENT_FILENAME = /\.(tfcomponent|tfstack)\.(hcl|json)$/;
export const DEPLOYMENT_FILENAME = /\.tfdeploy\.(hcl|json)$/;

const decoder = new TextDecoder();

export function parseFile(text: string, filename: string): { body?: Body; problems: SyntaxProblem[] } {
  return filename.endsWith('.json') ? parseJson(text, filename, schemaOf(filename)) : parseNative(text, filename);
}

function schemaOf(filename: string): JsonSchema {
  if (COMPONENT_FILENAME.test(filename)) return COMPONENT_FILE;
  return DEPLOYMENT_FILENAME.test(filename) ? DEPLOYMENT_FILE : MODULE_FILE;
}

/** Reads and parses the files of an upload and its packages, and remembers their text for excerpts. */
export class Files {
  readonly texts = new Map<string, string>();
  /** Their syntax errors would only hide the cause. */
  readonly #misencoded = new Set<string>();
  readonly #missingByFolder = new Map<string, readonly MissingFile[]>();

  constructor(
    private readonly upload: SourceTree,
    private readonly report: Report,
  ) {}

  exists(folder: Folder): boolean {
    return this.#treeOf(folder).list(folder.path) !== undefined;
  }

  /** In the order in which Terraform reads them. Like Terraform, it ignores hidden files. */
  named(folder: Folder, pattern: RegExp): string[] {
    return this.#namesIn(folder)
      .filter((name) => !name.startsWith('.') && pattern.test(name))
      .sort();
  }

  missing(folder: Folder): readonly MissingFile[] {
    const id = idOf(folder);
    const missing = this.#missingByFolder.get(id) ?? this.#treeOf(folder).missing(folder.path);
    this.#missingByFolder.set(id, missing);
    return missing;
  }

  optionalText(folder: Folder, file: string): string | undefined {
    return this.#namesIn(folder).includes(file) ? this.#text(folder, file) : undefined;
  }

  /** A heredoc would carry CRLF into its value, so that a checkout on Windows would plan changes. */
  parseStackFile(folder: Folder, file: string): Body | undefined {
    return this.#parse(this.#text(folder, file).replaceAll('\r\n', '\n'), filenameIn(folder, file));
  }

  /** The engine reads modules itself, so their line ends stay as they are, and a comment may hold any bytes. */
  parseModuleFile(folder: Folder, file: string): Body | undefined {
    const text = file.endsWith('.json') ? this.#text(folder, file) : decoder.decode(this.#bytes(folder, file));
    return this.#parse(text, filenameIn(folder, file));
  }

  #parse(text: string, filename: string): Body | undefined {
    this.texts.set(filename, text);
    const { body, problems } = parseFile(text, filename);
    if (!this.#misencoded.has(filename)) {
      for (const problem of problems) this.report.add({ severity: 'error', ...problem });
    }
    return problems.length === 0 ? body : undefined;
  }

  #namesIn(folder: Folder): readonly string[] {
    return this.#treeOf(folder).list(folder.path) ?? [];
  }

  /** After an error it still gives the text, since a stored configuration must load whatever errors it has. */
  #text(folder: Folder, file: string): string {
    const [bytes, filename] = [this.#bytes(folder, file), filenameIn(folder, file)];
    if (!isUtf8Text(bytes)) {
      this.#misencoded.add(filename);
      this.report.add({ severity: 'error', summary: 'Invalid character encoding', detail: notUtf8(filename) });
    }
    return decoder.decode(bytes);
  }

  #bytes(folder: Folder, file: string): Uint8Array {
    return this.#treeOf(folder).read(posix.join(folder.path, file));
  }

  #treeOf(folder: Folder): SourceTree {
    return folder.package?.tree ?? this.upload;
  }
}
