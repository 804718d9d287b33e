import { once } from 'node:events';
import { createServer, type Http2Session, type IncomingHttpHeaders, type ServerHttp2Stream } from 'node:http2';
import type { ProvidedProvider } from '../provider-store.js';
import { allowingDeferral } from './deferral.js';
import { answer, call, readMessage, refuse, SESSION_OPTIONS, STATUS, WINDOW_BYTES } from './grpc.js';
import { reportingOpenedValues } from './opened-values.js';
import { PLUGIN, PROTOCOLS } from './protocol.js';
import { ProviderProcess, type ProviderEnvironment } from './provider-process.js';
import { relay } from './relay.js';
import { ResourceSchemas } from './resource-schemas.js';
import type { Answers } from './schema.js';
import type { PassedValidations } from './validations.js';

/**
 * Stands in for one provider of one job. The engine connects once for each process that it would have started, and
 * most of those only validate. So connections share a process until one configures it, and takes it for its own.
 */
export class Endpoint {
  readonly resources: ResourceSchemas;
  allowsDeferral = false;
  readonly #server = createServer(SESSION_OPTIONS);
  readonly #sessions = new Set<Http2Session>();
  readonly #configured = new Map<Http2Session, ProviderProcess>();
  #unconfigured: ProviderProcess | undefined;

  constructor(
    readonly provider: ProvidedProvider,
    readonly answers: Answers,
    readonly socket: string,
    private readonly environment: ProviderEnvironment,
    private readonly validations: PassedValidations,
  ) {
    this.resources = new ResourceSchemas(answers);
    this.#server.on('session', (session) => {
      this.#sessions.add(session.once('close', () => this.#sessions.delete(session)));
      session.setLocalWindowSize(WINDOW_BYTES);
      session.on('stream', (stream, headers) => {
        // An engine that is killed resets its streams.
        stream.on('error', () => {});
        this.#serve(session, stream, headers).catch(({ message }: Error) => {
          refuse(stream, STATUS.unknown, `The provider ${provider.source} could not be reached. ${message}`);
        });
      });
    });
  }

  async listen(): Promise<void> {
    await once(this.#server.listen(this.socket), 'listening');
  }

  startProcess(): void {
    this.#unconfigured ??= new ProviderProcess(this.provider, this.environment);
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
    void this.endProcesses(true);
  }

  async #serve(session: Http2Session, stream: ServerHttp2Stream, headers: IncomingHttpHeaders): Promise<void> {
    const { protocol, schema, identities } = this.answers;
    const [calls, path = ''] = [PROTOCOLS[protocol], headers[':path']];
    if (path === calls.schema) return answer(stream, schema);
    if (path === calls.identities)
      return identities ? answer(stream, identities) : refuse(stream, STATUS.unimplemented);
    if (path.startsWith(PLUGIN.prefix)) return refuse(stream, STATUS.unimplemented);
    if (path === calls.stop && !this.#configured.has(session) && !this.#unconfigured) return answer(stream);
    if (path === calls.validate) return this.#validate(session, stream, path);

    const connected = await this.#processFor(session, path === calls.configure).connected;
    const { onOpened } = this.environment;
    const deferring = this.allowsDeferral ? allowingDeferral(path) : undefined;
    relay(stream, headers, connected.session, deferring ?? (onOpened && reportingOpenedValues(path, onOpened)));
  }

  async #validate(session: Http2Session, stream: ServerHttp2Stream, path: string): Promise<void> {
    const request = await readMessage(stream);
    using _turn = await this.validations.awaitTurn(this.provider, request);
    if (session.destroyed || this.validations.has(this.provider, request)) return answer(stream);

    const connected = await this.#processFor(session, false).connected;
    const reply = await call(connected.session, path, request).catch(() => undefined);
    if (reply?.status !== STATUS.ok) return refuse(stream, reply?.status ?? STATUS.unavailable, reply?.reason);
    this.validations.note(this.provider, request, reply.message);
    answer(stream, reply.message);
  }

  #processFor(session: Http2Session, configuring: boolean): ProviderProcess {
    const own = this.#configured.get(session);
    if (own) return own;
    const process = this.#unconfigured ?? new ProviderProcess(this.provider, this.environment);
    this.#unconfigured = configuring ? undefined : process;
    if (configuring) this.#configured.set(session, process);
    return process;
  }
}
