import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { compactDecrypt, exportJWK, generateKeyPair } from 'jose';
import {
  type Assignment,
  Claim,
  type Heartbeat,
  JobResult,
  PROBLEM_STATUS,
  type ProblemCode,
  Progress,
  Recovery,
  Registration,
  type ResourceEvent,
  SEALING,
  StateUpload,
} from '#contracts';

export const WORKER_TOKEN = 'the-worker-token';

/** What the server holds for one component instance. */
export interface Stored {
  uploads: StateUpload[];
  bundle?: Buffer;
}

export class StandInJob {
  readonly id = randomUUID();
  readonly calls: string[] = [];
  readonly progress = new Map<number, Progress>();
  credential?: string;
  ephemeral: object = {};
  stop: Heartbeat['stop'] = null;
  result?: JobResult;
  /** Answers a call with a problem instead. */
  refuse: (route: string) => ProblemCode | undefined = () => undefined;

  constructor(
    readonly assignment: Omit<Assignment, 'jobId'>,
    readonly stored: Stored,
  ) {}

  get log(): string {
    return [...this.progress.values()].map(({ log }) => log).join('');
  }

  get events(): ResourceEvent[] {
    return [...this.progress.values()].flatMap(({ resources }) => resources);
  }
}

class Refusal {
  constructor(readonly code: ProblemCode) {}
}

/** The worker API on loopback, with no scheduler behind it. */
export async function startStandIn() {
  const keys = await generateKeyPair(SEALING.alg);
  const unseal = async (jwe: string) => Buffer.from((await compactDecrypt(jwe, keys.privateKey)).plaintext).toString();
  const jobs = new Map<string, StandInJob>();
  const archives = new Map<string, Uint8Array>();
  const workers = new Map<string, Registration>();
  const outage = { on: false };

  const queued = new Map<StandInJob, string>();
  const news = new EventEmitter().setMaxListeners(0);

  async function claim(workerId: string, { pool, engines, credential, waitMs }: Claim, response: ServerResponse) {
    const fits = (job: StandInJob) =>
      queued.get(job) === pool && engines.some(({ name }) => name === job.assignment.engine.name);
    const find = () => [...jobs.values()].find((job) => job.credential === credential) ?? [...queued.keys()].find(fits);
    const ended = new AbortController();
    const end = () => ended.abort();
    const timer = setTimeout(end, waitMs).unref();
    news.once(workerId, end);
    response.once('close', end);
    let job: StandInJob | undefined;
    while (!ended.signal.aborted && !(job = find())) await once(news, 'job', ended).catch(() => {});
    clearTimeout(timer);
    news.off(workerId, end);
    if (job && queued.delete(job)) job.credential = credential;
    return job;
  }

  async function answer(request: IncomingMessage, body: Buffer, response: ServerResponse): Promise<unknown> {
    const [kind, id = '', route = '', archiveId = ''] = request.url!.replace('/worker/v1/', '').split('/');
    const json = () => JSON.parse(body.toString());
    let job = jobs.get(kind === 'recoveries' ? json().jobId : id);
    const token = kind === 'jobs' ? job?.credential : WORKER_TOKEN;
    if (request.headers.authorization !== `Bearer ${token}`) throw new Refusal('unauthenticated');

    if (route === 'claims') {
      if (request.method === 'DELETE') return void news.emit(id);
      job = await claim(id, Claim.parse(json()), response);
      if (!job) return undefined;
    } else if (kind === 'workers') {
      if (request.method === 'DELETE') return void workers.delete(id);
      return void workers.set(id, Registration.parse(json()));
    }
    if (!job) throw new Refusal('not_found');
    const call = `${request.method} ${route || kind}`;
    job.calls.push(call);
    const code = job.refuse(call);
    if (code) throw new Refusal(code);

    switch (call) {
      case 'POST recoveries': {
        const { credential, upload } = Recovery.parse(json());
        if ((await unseal(credential)) !== job.credential) throw new Refusal('invalid_request');
        if (upload) job.stored.uploads.push(StateUpload.parse(JSON.parse(await unseal(upload))));
        return undefined;
      }
      case 'POST claims':
        return { ...job.assignment, jobId: job.id, state: job.stored.uploads.at(-1)?.state };
      case 'POST heartbeat':
        return { stop: job.stop };
      case 'POST engine':
        return undefined;
      case 'POST ephemeral':
        return job.ephemeral;
      case 'GET archives':
        return archives.get(archiveId);
      case 'POST state':
        return void job.stored.uploads.push(StateUpload.parse(json()));
      case 'GET plan':
        return job.stored.bundle;
      case 'PUT plan':
        return void (job.stored.bundle = body);
      case 'POST progress':
        return void job.progress.set(json().sequence, Progress.parse(json()));
      case 'POST result':
        if (json().progress) job.progress.set(json().progress.sequence, Progress.parse(json().progress));
        return void (job.result = JobResult.parse(json()));
      default:
        throw new Refusal('not_found');
    }
  }

  const server = createServer((request, response) => {
    if (outage.on) return void request.destroy();
    buffer(request)
      .then((body) => answer(request, body, response))
      .then((reply) => {
        if (reply === undefined) response.writeHead(204).end();
        else response.end(reply instanceof Uint8Array ? reply : JSON.stringify(reply));
      })
      .catch((error) => {
        const code: ProblemCode = error instanceof Refusal ? error.code : 'invalid_request';
        const status = PROBLEM_STATUS[code];
        const detail = error instanceof Refusal ? `Refused: ${code}.` : String(error);
        response.writeHead(status).end(JSON.stringify({ type: 'about:blank', title: code, status, code, detail }));
      });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    sealingKey: (await exportJWK(keys.publicKey)) as Record<string, string>,
    jobs,
    enqueue(job: StandInJob, pool: string) {
      jobs.set(job.id, job);
      queued.set(job, pool);
      news.emit('job');
    },
    archives,
    workers,
    outage,
    close: () => server.close().closeAllConnections(),
  };
}
