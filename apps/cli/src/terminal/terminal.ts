import type { EventEmitter } from 'node:events';
import { stripVTControlCharacters } from 'node:util';
import { printableJson, printableLines } from '#printable';

export type Input = NodeJS.ReadableStream & { isTTY?: boolean; setRawMode?: (raw: boolean) => unknown };
export type Output = NodeJS.WritableStream & { isTTY?: boolean; columns?: number; rows?: number };

/** What a command uses of its process. */
export interface Host extends Pick<EventEmitter, 'on' | 'off' | 'emit'> {
  stdin: Input;
  stdout: Output;
  stderr: Output;
  env: NodeJS.ProcessEnv;
}

/** Where a command's results go. Rendered text is always coloured, and loses its colours here if they are unwanted. */
export class Terminal {
  exitStatus: 0 | 1 | 2 = 0;

  constructor(
    readonly host: Host,
    readonly json: boolean,
  ) {}

  /** Where text for people goes: with --json, standard output is kept for the document. */
  get textStream(): Output {
    return this.json ? this.host.stderr : this.host.stdout;
  }

  get canRedraw(): boolean {
    return this.#supportsAnsi(this.textStream);
  }

  get canAsk(): boolean {
    return Boolean(this.host.stdin.isTTY && this.textStream.isTTY);
  }

  print(lines: readonly string[]): void {
    this.#writeLines(this.textStream, lines);
  }

  warn(lines: readonly string[]): void {
    this.#writeLines(this.host.stderr, lines);
  }

  /** A usage error, which may quote the command line. */
  printUsageError(text: string): void {
    this.warn(printableLines(text.trimEnd()));
  }

  printJson(document: unknown): void {
    this.printJsonText(JSON.stringify(document, undefined, 2));
  }

  printJsonText(text: string): void {
    this.host.stdout.write(`${printableJson(text.trimEnd())}\n`);
  }

  /** Exactly these characters for a file or a pipe; for a terminal, only those that are safe there. */
  printData(text: string): void {
    const { stdout } = this.host;
    stdout.write(stdout.isTTY ? printableLines(text).join('\n') : text);
  }

  /** A command's whole result, in the form that was asked for. */
  report(document: unknown, lines: readonly string[]): void {
    if (this.json) this.printJson(document);
    else this.print(lines);
  }

  stripUnwantedColour(text: string, stream = this.textStream): string {
    return this.#supportsAnsi(stream) && !this.host.env['NO_COLOR'] ? text : stripVTControlCharacters(text);
  }

  #supportsAnsi(stream: Output): boolean {
    return Boolean(stream.isTTY) && this.host.env['TERM'] !== 'dumb';
  }

  #writeLines(stream: Output, lines: readonly string[]): void {
    if (lines.length > 0) stream.write(this.stripUnwantedColour(`${lines.join('\n')}\n`, stream));
  }
}
