import { type ClientHttp2Session, connect } from 'node:http2';
import { createConnection } from 'node:net';
import {
  type DebugLog,
  type Exit,
  LineSplitter,
  PROVIDER_LOG_VARIABLES,
  runProcess,
  type ProcessContext,
} from '#engine';
import { ignore } from '#errors';
import type { ProvidedProvider } from '../provider-store.js';
import { SESSION_OPTIONS, startCall, WINDOW_BYTES } from './grpc.js';
import { HANDSHAKE_VARIABLES, parseHandshake, PLUGIN, type Protocol } from './protocol.js';
import { ProviderOutput } from './provider-output.js';
import type { SocketFolder } from './socket-folder.js';

/** The same timeout as the engines have. */
const START_LIMIT_MS = 60_000;
const SHUTDOWN_LIMIT_MS = 2000;

/** A provider's SDK otherwise writes a trace of every step, which nobody reads. */
const NO_SDK_LOG = { TF_LOG_SDK: 'off' };

/** Where a provider runs, and where its crash is logged. */
export interface ProviderEnvironment {
  context: ProcessContext;
  sockets: SocketFolder;
  log(line: string): void;
  debugLog?: DebugLog;
  /** Is given the results of ephemeral resources. */
  onOpened?: (strings: string[]) => void;
}

export interface Connected {
  session: ClientHttp2Session;
  protocol: Protocol;
}

/** One process of a provider, started as an engine would start it. */
export class ProviderProcess {
  /** Rejects with the reason if the provider does not start. */
  readonly connected: Promise<Connected>;
  readonly #killing = new AbortController();
  readonly #output = new ProviderOutput();
  readonly #ended: Promise<unknown>;
  #session: ClientHttp2Session | undefined;
  #dismissed = false;

  constructor(
    private readonly provider: ProvidedProvider,
    private readonly environment: ProviderEnvironment,
  ) {
    let exited!: Promise<Exit>;
    const firstLine = new Promise<string>((resolve) => {
      exited = this.#run(resolve);
    });
    const limit = setTimeout(() => this.kill(), START_LIMIT_MS);
    const failed = exited.then((exit) => Promise.reject(new Error(this.#output.reasonForNotStarting(exit))));
    this.connected = Promise.race([firstLine, failed])
      .then((line) => this.#connect(line))
      .finally(() => clearTimeout(limit));
    this.#ended = Promise.allSettled([this.connected, exited.then((exit) => this.#afterExit(exit))]);
  }

  /** Requests a shutdown first, so that the provider can clean up. */
  async end(): Promise<void> {
    if (this.#session && !this.#session.destroyed && !this.#session.closed) {
      this.#dismissed = true;
      startCall(this.#session, PLUGIN.shutdown).on('error', ignore).resume();
    } else if (!this.#session) {
      this.kill();
    }
    const limit = setTimeout(() => this.kill(), SHUTDOWN_LIMIT_MS);
    await this.#ended;
    clearTimeout(limit);
  }

  kill(): void {
    this.#dismissed = true;
    this.#killing.abort();
  }

  #run(onLine: (line: string) => void): Promise<Exit> {
    const { context, sockets, debugLog } = this.environment;
    const name = this.provider.source.replace(/.*\//, '');
    const debugLines = debugLog && new LineSplitter((line) => debugLog.add(line, name));
    const stdout = new LineSplitter(onLine);
    const environment = {
      ...context.environment,
      ...HANDSHAKE_VARIABLES,
      ...(debugLog ? PROVIDER_LOG_VARIABLES : NO_SDK_LOG),
      PLUGIN_UNIX_SOCKET_DIR: sockets.shared,
    };
    return runProcess({
      path: this.provider.executable,
      args: [],
      context: { ...context, environment },
      // An interrupted engine stops its providers with a call.
      stop: { interrupt: new AbortController().signal, kill: this.#killing.signal },
      onStdout: (chunk) => stdout.write(chunk),
      onStderr: (chunk) => {
        this.#output.stderr.write(chunk);
        debugLines?.write(chunk);
      },
    }).finally(() => this.#output.stderr.end());
  }

  #connect(line: string): Connected {
    const handshake = parseHandshake(line);
    if (!handshake) throw new Error('It does not speak plugin protocol 5 or 6 over a Unix socket.');
    const socket = this.environment.sockets.take(handshake.socket);
    const options = { ...SESSION_OPTIONS, createConnection: () => createConnection(socket) };
    // Connection errors are ignored, since the provider's exit gives the cause.
    const session = (this.#session = connect('http://localhost', options).on('error', ignore));
    session.once('connect', () => session.setLocalWindowSize(WINDOW_BYTES));
    // What a provider prints while it serves goes to this stream, and it blocks if nobody reads.
    startCall(session, PLUGIN.output).on('error', ignore).resume();
    return { session, protocol: handshake.protocol };
  }

  #afterExit(exit: Exit): void {
    this.#session?.destroy();
    if (this.#dismissed) return;
    const { source, version } = this.provider;
    for (const line of this.#output.crashReport(`${source} ${version}`, exit)) this.environment.log(line);
  }
}
