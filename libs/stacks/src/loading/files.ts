import { posix } from 'node:path';
import { parseJson, parseNative, type Body, type JsonSchema, type SyntaxProblem } from '#hcl';
import { filenameIn, type Report } from '../diagnostics.js';
import type { Folder, SourceTree } from '../source-tree.js';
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

  constructor(
    private readonly upload: SourceTree,
    private readonly report: Report,
  ) {}

  exists(folder: Folder): boolean {
    return this.treeOf(folder).list(folder.path) !== undefined;
  }

  /** In the order in which Terraform reads them. Like Terraform, it passes over hidden files. */
  named(folder: Folder, pattern: RegExp): string[] {
    return this.namesIn(folder)
      .filter((name) => !name.startsWith('.') && pattern.test(name))
      .sort();
  }

  optionalText(folder: Folder, file: string): string | undefined {
    return this.namesIn(folder).includes(file) ? this.text(folder, file) : undefined;
  }

  /** A heredoc would carry CRLF into its value, so that a checkout on Windows would plan changes. */
  parseStackFile(folder: Folder, file: string): Body | undefined {
    return this.parse(this.text(folder, file).replaceAll('\r\n', '\n'), filenameIn(folder, file));
  }

  /** The engine reads modules itself, so their line ends stay as they are. */
  parseModuleFile(folder: Folder, file: string): Body | undefined {
    return this.parse(this.text(folder, file), filenameIn(folder, file));
  }

  private parse(text: string, filename: string): Body | undefined {
    this.texts.set(filename, text);
    const { body, problems } = parseFile(text, filename);
    for (const problem of problems) this.report.add({ severity: 'error', ...problem });
    return problems.length === 0 ? body : undefined;
  }

  private namesIn(folder: Folder): readonly string[] {
    return this.treeOf(folder).list(folder.path) ?? [];
  }

  private text(folder: Folder, file: string): string {
    return decoder.decode(this.treeOf(folder).read(posix.join(folder.path, file)));
  }

  private treeOf(folder: Folder): SourceTree {
    return folder.package?.tree ?? this.upload;
  }
}
