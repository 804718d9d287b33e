import { isDeepStrictEqual, stripVTControlCharacters } from 'node:util';
import { type Diagnostic, hasErrors, type ResourceEvent } from '#contracts';
import { plainAddress, withPlainAddresses } from './addresses.js';
import { diagnosticOf, type EngineEvent, parseCutEvent, parseEvent, resourceEventOf } from './events.js';
import type { Exit } from './process.js';
import { Redactor } from './redactor.js';

export interface TranscriptSink {
  log(text: string): void;
  resource(event: ResourceEvent): void;
}

const MAX_LOG_LENGTH = 4 * 1024 * 1024;
const MAX_TEXT_LENGTH = 16 * 1024;
const MAX_DIAGNOSTICS_OF_A_SEVERITY = 100;
const STDERR_TAIL_LINES = 40;

/** About how stackd runs the engine, and advice on rescuing a state, which the worker does itself. */
const NOT_FOR_USERS = [
  'Deprecated flag: -state',
  'Failed to create local state file',
  'Failed to persist state to backend',
];

/** Turns what an engine prints into a readable, redacted log of bounded size, resource events and diagnostics. */
export class Transcript {
  readonly redactor = new Redactor();
  private readonly streams = new Map<string, (line: string) => string>();
  private readonly found: Diagnostic[] = [];
  private stderrTail: string[] = [];
  private logged = 0;

  constructor(private readonly sink: TranscriptSink) {}

  stdout(line: string, cut: boolean): void {
    const event = cut ? parseCutEvent(line) : parseEvent(line);
    if (!event) return this.log('stdout', line, cut);

    const diagnostic = diagnosticOf(event);
    if (diagnostic) return this.add(diagnostic);
    if (cut && event['@level'] === 'error') {
      const summary = withPlainAddresses(event['@message']).replace(/^Error: /, '');
      return this.add({ severity: 'error', summary, detail: 'The details were too long to keep.' });
    }

    const resource = resourceEventOf(event);
    if (resource) this.sink.resource({ ...resource, id: resource.id && this.redactor.redact(resource.id) });
    this.logEvent(event, cut);
  }

  stderr(line: string, cut: boolean): void {
    // Cut before it is held, and redacted only when it is needed.
    this.stderrTail.push(line.slice(0, MAX_TEXT_LENGTH));
    if (this.stderrTail.length > STDERR_TAIL_LINES) this.stderrTail.shift();
    this.log('stderr', line, cut);
  }

  /** Makes sure that a failed command has an error to show. */
  failed({ code, signal }: Exit): void {
    if (hasErrors(this.found)) return;
    const summary = signal ? `The engine was ended by ${signal}` : `The engine exited with status ${code}`;
    this.add({ severity: 'error', summary, detail: stripVTControlCharacters(this.stderrTail.join('\n')).trim() });
  }

  add(diagnostic: Diagnostic): void {
    const peers = this.found.filter(({ severity }) => severity === diagnostic.severity);
    if (NOT_FOR_USERS.includes(diagnostic.summary) || peers.length >= MAX_DIAGNOSTICS_OF_A_SEVERITY) return;
    if (peers.some((peer) => isDeepStrictEqual(peer, diagnostic))) return;
    this.found.push({ ...diagnostic, summary: shorten(diagnostic.summary), detail: shorten(diagnostic.detail) });
  }

  get diagnostics(): readonly Diagnostic[] {
    return this.found;
  }

  /** Adds the cause of the other errors, ahead of them. */
  addCause(diagnostic: Diagnostic): void {
    this.found.unshift(diagnostic);
  }

  /** Logs and returns the diagnostics. They come last, when the secrets of the plan and the new state are known too. */
  finish(): Diagnostic[] {
    const diagnostics = this.found.map((diagnostic) => ({
      ...diagnostic,
      summary: this.redactor.redact(diagnostic.summary),
      detail: this.redactor.redact(diagnostic.detail),
    }));
    for (const { severity, summary, detail, resource } of diagnostics) {
      const heading = `${severity === 'error' ? 'Error' : 'Warning'}: ${summary}`;
      this.sink.log(`\n${[heading, resource && `  with ${resource}`, detail].filter(Boolean).join('\n')}\n`);
    }
    return diagnostics;
  }

  private logEvent({ type, hook, '@message': message }: EngineEvent, cut: boolean): void {
    // Its count includes stackd's own outputs.
    if (type === 'outputs') return;
    if (hook?.resource && hook.output !== undefined) {
      // Provisioners run side by side, so each is a source of its own for secrets that span lines.
      const source = `${plainAddress(hook.resource.addr)} (${hook.provisioner}): `;
      this.log(source, hook.output, cut, source);
    } else {
      this.log('events', message, cut);
    }
  }

  private log(source: string, text: string, cut: boolean, prefix = ''): void {
    if (this.logged > MAX_LOG_LENGTH) return;
    const redact = this.streams.get(source) ?? this.redactor.stream();
    this.streams.set(source, redact);

    const lines = stripVTControlCharacters(shorten(text, cut)).split('\n');
    const entry = lines.map((line) => `${prefix}${withPlainAddresses(redact(line))}\n`).join('');
    this.logged += entry.length;
    this.sink.log(this.logged > MAX_LOG_LENGTH ? '[The log is cut here: the engine printed over 4 MiB.]\n' : entry);
  }
}

/** The notice has its own line, since only at the end of a line is half a secret recognised. */
function shorten(text: string, cut = false): string {
  if (!cut && text.length <= MAX_TEXT_LENGTH) return text;
  // A copy, because a slice would keep the whole text in memory.
  return `${Buffer.from(text.slice(0, MAX_TEXT_LENGTH)).toString()}\n[The text above is cut: it was too long.]`;
}
