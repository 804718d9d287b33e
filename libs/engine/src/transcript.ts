import { createHash } from 'node:crypto';
import { isDeepStrictEqual, stripVTControlCharacters } from 'node:util';
import { type Diagnostic, hasErrors, type JournalEntry, type ResourceEvent } from '#contracts';
import { plainAddress, withPlainAddresses } from './addresses.js';
import type { DebugLog } from './debug/debug-log.js';
import { EphemeralStrings } from './ephemeral-strings.js';
import {
  diagnosticOf,
  type EngineEvent,
  hasFixedWording,
  parseCutEvent,
  parseEvent,
  resourceEventOf,
  withId,
} from './events.js';
import { JobLog, MAX_TEXT_LENGTH, shorten } from './job-log.js';
import type { LateSecret } from './plan/late-secrets.js';
import type { Exit } from './process.js';
import { REDACTED, Redactor } from './redactor.js';

export interface TranscriptSink {
  log(text: string): void;
  resource(event: JournalEntry): void;
}

const MAX_DIAGNOSTICS_OF_A_SEVERITY = 100;
const STDERR_TAIL_LINES = 40;

/** Messages about how stackd runs the engine, and advice on rescuing a state, which the worker does itself. */
const NOT_FOR_USERS = [
  'Deprecated flag: -state',
  'Backend configuration ignored',
  'Cloud configuration ignored',
  'Failed to create local state file',
  'Failed to persist state to backend',
  'Resource targeting is in effect',
  'Applied changes may be incomplete',
];

/** Turns what an engine prints into a readable, redacted log of bounded size, resource events and diagnostics. */
export class Transcript {
  readonly redactor = new Redactor();
  readonly ephemeral = new EphemeralStrings();
  /** Set for a run that asked for it. */
  debugLog: DebugLog | undefined;
  /** Whether the job has a sensitive value, known or not. Its diagnostics and ids then say so. */
  holdsSecrets = false;
  readonly #log = new JobLog(this.redactor, (text) => this.sink.log(text));
  readonly #lateSecrets = new Map<string, LateSecret>();
  readonly #found: Diagnostic[] = [];
  #stderrTail: string[] = [];
  #diversion: { isWanted: (error: Diagnostic) => boolean; errors: Diagnostic[] } | undefined;

  constructor(private readonly sink: TranscriptSink) {}

  learn(secrets: readonly string[]): void {
    this.redactor.learn(secrets);
    this.holdsSecrets ||= secrets.length > 0;
  }

  /** Also takes out the results of ephemeral resources, which the log's redactor does not learn. */
  redactAll(text: string): string {
    return this.redactor.redact(this.ephemeral.redact(text));
  }

  /** Keeps free text until `finish`, by when the secrets of the plan or the new state are known. */
  holdBack(): void {
    this.#log.holdBack();
  }

  /** For an apply. It holds back once one of these resources has started. */
  expect(lateSecrets: readonly LateSecret[]): void {
    for (const each of lateSecrets) this.#lateSecrets.set(each.address, each);
    this.holdsSecrets ||= lateSecrets.length > 0;
  }

  /** Until it is disposed of, collects these errors, however many, instead of reporting them. They are not redacted. */
  divert(isWanted: (error: Diagnostic) => boolean): Disposable & { errors: readonly Diagnostic[] } {
    const errors: Diagnostic[] = [];
    this.#diversion = { isWanted, errors };
    return { errors, [Symbol.dispose]: () => (this.#diversion = undefined) };
  }

  /** Logs a line of stackd's own. */
  note(line: string): void {
    this.#log.addSafe(line);
  }

  stdout(line: string, cut: boolean): void {
    const event = cut ? parseCutEvent(line) : parseEvent(line);
    if (!event) return this.#log.add('stdout', line, cut);

    const diagnostic = diagnosticOf(event);
    if (diagnostic) return this.add(diagnostic);
    if (cut && event['@level'] === 'error') {
      const summary = withPlainAddresses(event['@message']).replace(/^Error: /, '');
      return this.add({ severity: 'error', summary, detail: 'The details were too long to keep.' });
    }

    const resource = resourceEventOf(event);
    if (resource) this.#record(resource);
    this.#logEvent(event, cut);
  }

  stderr(line: string, cut: boolean): void {
    // Cut before it is held, and redacted only when it is needed.
    this.#stderrTail.push(line.slice(0, MAX_TEXT_LENGTH));
    if (this.#stderrTail.length > STDERR_TAIL_LINES) this.#stderrTail.shift();
    this.#log.add('stderr', line, cut);
  }

  /** Drops the error with this summary, if there is no other. Tells whether it did. */
  dismissOnlyError(summary: string): boolean {
    const [error, ...others] = this.#found.filter(({ severity }) => severity === 'error');
    if (error?.summary !== summary || others.length > 0) return false;
    this.#found.splice(this.#found.indexOf(error), 1);
    return true;
  }

  /** Makes sure that a failed command has an error to show. */
  failed({ code, signal }: Exit): void {
    const hasCrashed = !hasErrors(this.#found) && !(code === 1 && this.#diversion?.errors.length);
    // Its state may lack what it had just made, so the redactor will never learn those secrets.
    if ((signal || hasCrashed) && this.#lateSecrets.size > 0) this.#log.dropHeld();
    if (!hasCrashed) return;
    const summary = signal ? `The engine was ended by ${signal}` : `The engine exited with status ${code}`;
    this.add({ severity: 'error', summary, detail: stripVTControlCharacters(this.#stderrTail.join('\n')).trim() });
  }

  add(diagnostic: Diagnostic): void {
    if (diagnostic.severity === 'error' && this.#diversion?.isWanted(diagnostic)) {
      this.#diversion.errors.push(diagnostic);
      return;
    }
    const peers = this.#found.filter(({ severity }) => severity === diagnostic.severity);
    if (NOT_FOR_USERS.includes(diagnostic.summary) || peers.length >= MAX_DIAGNOSTICS_OF_A_SEVERITY) return;
    if (peers.some((peer) => isDeepStrictEqual(peer, diagnostic))) return;
    this.#found.push({ ...diagnostic, summary: shorten(diagnostic.summary), detail: shorten(diagnostic.detail) });
  }

  get diagnostics(): readonly Diagnostic[] {
    return this.#found;
  }

  /** Adds the cause of the other errors, ahead of them. */
  addCause(diagnostic: Diagnostic): void {
    this.#found.unshift(diagnostic);
  }

  /** Logs and returns the diagnostics. They come last, when the secrets of the plan and the new state are known too. */
  finish(): Diagnostic[] {
    this.#log.release();
    const diagnostics = this.#found.map((diagnostic) => ({
      ...diagnostic,
      ...this.#mark(),
      summary: this.redactor.redact(diagnostic.summary),
      detail: this.redactor.redact(diagnostic.detail),
    }));
    for (const { severity, summary, detail, resource } of diagnostics) {
      const heading = `${severity === 'error' ? 'Error' : 'Warning'}: ${summary}`;
      this.sink.log(`\n${[heading, resource && `  with ${resource}`, detail].filter(Boolean).join('\n')}\n`);
    }
    return diagnostics;
  }

  #record(event: ResourceEvent): void {
    if (this.#lateSecrets.has(event.address)) this.#log.holdBack();
    const id = event.id && this.#shownId(event.id, event);
    const idDigest = id && event.id && id !== event.id && createHash('sha256').update(event.id).digest('hex');
    this.sink.resource({ ...event, id, ...(idDigest && { idDigest }), ...(id && this.#mark()) });
  }

  #shownId(id: string, { address = '', action }: Partial<ResourceEvent>): string | undefined {
    // A data source's id is often one of its arguments, and comes before the plan tells which of them are secrets.
    if (action === 'read') return undefined;
    return this.#lateSecrets.get(address)?.mayBeInId ? REDACTED : this.redactor.redactId(id);
  }

  #mark(): { sensitive: true } | undefined {
    return this.holdsSecrets ? { sensitive: true } : undefined;
  }

  #logEvent(event: EngineEvent, cut: boolean): void {
    const { type, hook, '@message': message } = event;
    // Its count includes stackd's own outputs.
    if (type === 'outputs') return;
    const address = hook?.resource && plainAddress(hook.resource.addr);
    if (address && hook.output !== undefined) {
      // Provisioners run side by side, so each is a source of its own for secrets that span lines.
      const source = `${address} (${hook.provisioner}): `;
      this.#log.add(source, hook.output, cut, source);
    } else if (hasFixedWording(event)) {
      this.#log.addSafe(withId(event, (id) => this.#shownId(id, { address, action: hook?.action })));
    } else {
      this.#log.add('events', message, cut);
    }
  }
}
