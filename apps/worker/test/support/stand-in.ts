import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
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
import { queueName } from '#queue';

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
    readonly assignment: Assignment,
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

  async function answer(request: IncomingMessage, body: Buffer): Promise<unknown> {
    const [kind, id = '', route = '', archiveId = ''] = request.url!.replace('/worker/v1/', '').split('/');
    const json = () => JSON.parse(body.toString());
    const job = jobs.get(kind === 'recoveries' ? json().jobId : id);
    const token = kind === 'jobs' && route !== 'claim' ? job?.credential : WORKER_TOKEN;
    if (request.headers.authorization !== `Bearer ${token}`) throw new Refusal('unauthenticated');

    if (kind === 'workers') {
      if (request.method === 'DELETE') return void workers.delete(id);
      const registration = Registration.parse(json());
      workers.set(id, registration);
      return { queues: registration.engines.map((engine) => queueName({ pool: registration.pool, engine })) };
    }
    if (!job) throw new Refusal('job_not_claimable');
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
      case 'POST claim':
        job.credential ??= Claim.parse(json()).credential;
        if (job.credential !== json().credential) throw new Refusal('job_not_claimable');
        return { ...job.assignment, state: job.stored.uploads.at(-1)?.state };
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
      .then((body) => answer(request, body))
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
    archives,
    workers,
    outage,
    close: () => server.close().closeAllConnections(),
  };
}
