import { once } from 'node:events';
import { createServer, type Http2Session, type IncomingHttpHeaders, type ServerHttp2Stream } from 'node:http2';
import type { ProvidedProvider } from '../provider-store.js';
import { answer, refuse, SESSION_OPTIONS, STATUS } from './grpc.js';
import { PLUGIN, PROTOCOLS } from './protocol.js';
import { ProviderProcess, type Surroundings } from './provider-process.js';
import { relay } from './relay.js';
import type { Answers } from './schema.js';

/**
 * Stands in for one provider of one job. The engine connects once for each process that it would have started, and
 * most of those only validate. So connections share a process until one configures it, and takes it for its own.
 */
export class Endpoint {
  readonly #server = createServer(SESSION_OPTIONS);
  readonly #sessions = new Set<Http2Session>();
  readonly #configured = new Map<Http2Session, ProviderProcess>();
  #unconfigured: ProviderProcess | undefined;

  constructor(
    readonly provider: ProvidedProvider,
    readonly answers: Answers,
    readonly socket: string,
    private readonly surroundings: Surroundings,
  ) {
    this.#server.on('session', (session) => {
      this.#sessions.add(session.once('close', () => this.#sessions.delete(session)));
      session.on('stream', (stream, headers) => this.#serve(session, stream, headers));
    });
  }

  async listen(): Promise<void> {
    await once(this.#server.listen(this.socket), 'listening');
  }

  /** Call it when an engine command has ended. */
  async endProcesses(atOnce: boolean): Promise<void> {
    for (const session of this.#sessions) session.destroy();
    const processes = [...this.#configured.values(), ...(this.#unconfigured ? [this.#unconfigured] : [])];
    this.#configured.clear();
    this.#unconfigured = undefined;
    if (atOnce) for (const process of processes) process.kill();
    await Promise.all(processes.map((process) => process.end()));
  }

  close(): void {
    this.#server.close();
  }

  #serve(session: Http2Session, stream: ServerHttp2Stream, headers: IncomingHttpHeaders): void {
    // An engine that is killed resets its streams.
    stream.on('error', () => {});
    const { protocol, schema, identities } = this.answers;
    const [calls, path = ''] = [PROTOCOLS[protocol], headers[':path']];
    if (path === calls.schema) return answer(stream, schema);
    if (path === calls.identities)
      return identities ? answer(stream, identities) : refuse(stream, STATUS.unimplemented);
    if (path.startsWith(PLUGIN.prefix)) return refuse(stream, STATUS.unimplemented);
    if (path === calls.stop && !this.#configured.has(session) && !this.#unconfigured) return answer(stream);

    this.#processFor(session, path === calls.configure)
      .connected.then((connected) => relay(stream, headers, connected.session))
      .catch(({ message }: Error) => {
        refuse(stream, STATUS.unknown, `The provider ${this.provider.source} could not be reached. ${message}`);
      });
  }

  #processFor(session: Http2Session, configuring: boolean): ProviderProcess {
    const own = this.#configured.get(session);
    if (own) return own;
    const process = this.#unconfigured ?? new ProviderProcess(this.provider, this.surroundings);
    this.#unconfigured = configuring ? undefined : process;
    if (configuring) this.#configured.set(session, process);
    return process;
  }
}
