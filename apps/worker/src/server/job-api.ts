import { Ephemeral, Heartbeat, type JobResult, type Progress, type StateUpload } from '#contracts';
import { type Call, callServer, type Connection } from './call.js';

/** Long enough for a server to restart, after which it gives running jobs time to report. */
const RETRY_FOR_LEASES = 4;

/** The routes that take one job's credential. */
export class JobApi {
  constructor(
    private readonly connection: Connection,
    readonly jobId: string,
    private readonly leaseSeconds: number,
  ) {}

  get credential(): Ephemeral<string> {
    return this.connection.token;
  }

  async heartbeat(signal: AbortSignal): Promise<Heartbeat> {
    const limits = { retryForMs: 0, timeoutMs: this.leaseSeconds * 500, signal };
    return Heartbeat.parse(JSON.parse((await this.#call('POST', 'heartbeat', limits)).toString()));
  }

  /** Refused once the lease has ended. Until this succeeds, the server knows that the apply has done nothing. */
  async announceEngine(signal: AbortSignal): Promise<void> {
    await this.#call('POST', 'engine', { signal });
  }

  async ephemeralValues(signal: AbortSignal): Promise<Ephemeral<string>> {
    return new Ephemeral((await this.#call('POST', 'ephemeral', { signal })).toString());
  }

  archive(archiveId: string, signal: AbortSignal): Promise<Buffer> {
    return this.#call('GET', `archives/${encodeURIComponent(archiveId)}`, { signal });
  }

  /** Tries once, since the next attempt may have a newer state. */
  async storeCheckpoint(json: StateUpload): Promise<void> {
    await this.#call('POST', 'state', { json, retryForMs: 0 });
  }

  async storeState(json: StateUpload): Promise<void> {
    await this.#call('POST', 'state', { json });
  }

  savedPlan(signal: AbortSignal): Promise<Buffer> {
    return this.#call('GET', 'plan', { signal });
  }

  async storeSavedPlan(zip: Uint8Array, signal: AbortSignal): Promise<void> {
    await this.#call('PUT', 'plan', { zip, signal });
  }

  async storePlanJson(json: string, signal: AbortSignal): Promise<void> {
    await this.#call('PUT', 'plan-json', { json: { json }, signal });
  }

  async progress(json: Progress): Promise<void> {
    await this.#call('POST', 'progress', { json });
  }

  async result(json: JobResult): Promise<void> {
    await this.#call('POST', 'result', { json });
  }

  #call(method: Call['method'], route: string, options: Partial<Call>): Promise<Buffer> {
    return callServer(this.connection, {
      method,
      path: `/jobs/${encodeURIComponent(this.jobId)}/${route}`,
      retryForMs: this.leaseSeconds * 1000 * RETRY_FOR_LEASES,
      ...options,
    });
  }
}
