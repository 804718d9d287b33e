import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { strFromU8, strToU8, unzipSync, zipSync } from 'fflate';
import { Parser } from 'tar';
import {
  type Assignment,
  type Claim,
  type Diagnostic,
  type EngineRelease,
  type Inspection,
  type JobResult,
  MAX_CLAIM_WAIT_MS,
  type PolicyResult,
  type ResourceChange,
  type Task,
  WORKER_HEARTBEAT_MS,
  WORKER_PROTOCOL,
} from '#contracts';
import type { Value } from '#hcl';
import { FixedCapacity } from '../../apps/worker/src/admission/capacity.js';

export const SCRIPTED_ENGINE: EngineRelease = { name: 'terraform', version: '1.15.5' };

export interface ScriptedJob extends Assignment {
  id: string;
  /** With the job's credential, as in `call('POST heartbeat')`. It rejects if the server refuses. */
  call: Call;
}

export interface WorkerScript {
  pool?: string;
  concurrency?: number;
  /** Runs once a job is claimed. The job waits for it, and fails if it gives 'fail'. */
  before?: (job: ScriptedJob) => unknown;
  /** Those of a job that succeeds. */
  diagnostics?: (job: ScriptedJob) => Diagnostic[];
  /** The answer to an evaluate job's only question, from the text of its root module. */
  answer?: (rootModule: string) => Value;
}

export type ScriptedWorker = Awaited<ReturnType<typeof startScriptedWorker>>;

/** A call of the worker API. The route is a method and a path, as in `POST jobs/1/result`. */
export async function callAsWorker(url: string, token: string, route: string, body?: object) {
  const [method, path] = route.split(' ');
  const isZip = body instanceof Uint8Array;
  const response = await fetch(`${url}/worker/v1/${path}`, {
    method,
    headers: {
      authorization: `Bearer ${token}`,
      ...(body && { 'content-type': isZip ? 'application/zip' : 'application/json' }),
    },
    body: isZip ? body : JSON.stringify(body),
  });
  const bytes = Buffer.from(await response.arrayBuffer());
  const isArchive = method === 'GET' && response.ok;
  return { status: response.status, ...(isArchive ? { bytes } : JSON.parse(bytes.toString() || '{}')) };
}

/** The body of `POST workers/ID/claims`, with a new credential. */
export function claimOf(terms: Partial<Claim> = {}): Claim {
  const usual = { pool: 'default', engines: [SCRIPTED_ENGINE], sandboxed: true, repeated: false };
  const credential = randomBytes(32).toString('hex');
  return { protocol: WORKER_PROTOCOL, ...usual, credential, waitMs: MAX_CLAIM_WAIT_MS, ...terms };
}

/**
 * Claims jobs and speaks the worker API, but runs no engine. To it, every component is one resource,
 * `terraform_data.this`, whose input is the text of the upload's modules. Every output is that resource's id.
 */
export async function startScriptedWorker(
  server: { url: string; workerToken: string },
  { pool = 'default', concurrency = 4, before, diagnostics, answer = passEveryCheck }: WorkerScript = {},
) {
  const workerId = `scripted-${randomUUID()}`;
  const running = new Set<Call>();
  const jobs: Promise<void>[] = [];
  const stopping = new AbortController();
  const stopped = once(stopping.signal, 'abort');
  const worker = {
    id: workerId,
    /** Every claim that the server granted, in order. */
    claimed: [] as ScriptedJob[],
    /** The run of each apply that it carried out, in order. */
    applied: [] as string[],
    /** Whatever is thrown is a mistake of the script. */
    errors: [] as unknown[],
    /** While this is set, it renews no lease. */
    silent: false,
    register() {
      const registration = { name: workerId, pool, engines: [SCRIPTED_ENGINE], sandboxed: true };
      return callAsWorker(server.url, server.workerToken, `PUT workers/${workerId}`, registration);
    },
    async heartbeat() {
      await worker.register();
      if (!worker.silent) await Promise.all([...running].map((call) => call('POST heartbeat').catch(unlessRefused)));
    },
    /** Drops the jobs that its script holds. */
    async stop() {
      if (stopping.signal.aborted) return;
      stopping.abort();
      clearInterval(timer);
      // Again and again, since the claim may still be on its way.
      do await callAsWorker(server.url, server.workerToken, `DELETE workers/${workerId}/claims`);
      while (!(await Promise.race([claiming.then(() => true), sleep(50)])));
      await Promise.all(jobs);
      await callAsWorker(server.url, server.workerToken, `DELETE workers/${workerId}`);
    },
  };

  async function claimJobs() {
    const capacity = new FixedCapacity(concurrency);
    while (!stopping.signal.aborted) {
      await capacity.waitForRoom(stopping.signal).catch(() => {});
      if (stopping.signal.aborted) return;
      const claim = claimOf({ pool });
      const asking = callAsWorker(server.url, server.workerToken, `POST workers/${workerId}/claims`, claim);
      const { status, ...answer } = await asking.catch(() => ({ status: 503 }));
      if (status === 200) {
        const job = take(answer, claim.credential).catch(unlessRefused);
        jobs.push(job.catch((error) => void worker.errors.push(error)).finally(capacity.occupy().release));
      } else if (status !== 204) {
        if (status !== 503) worker.errors.push(answer);
        await sleep(100);
      }
    }
  }

  async function take(assignment: Assignment, credential: string) {
    const id = assignment.jobId;
    const call: Call = async (route, body) => {
      const reply = await callAsWorker(server.url, credential, route.replace(' ', ` jobs/${id}/`), body);
      if (reply.status < 300) return reply;
      if (reply.status !== 401 && reply.status !== 409) throw new Error(`${route}: ${JSON.stringify(reply)}`);
      throw new Refused(`${route} ${reply.status}`);
    };
    const job: ScriptedJob = { ...assignment, id, call };
    worker.claimed.push(job);
    running.add(call);
    try {
      const verdict = await Promise.race([before?.(job), stopped]);
      if (stopping.signal.aborted) return;
      const outcome = verdict === 'fail' ? FAILED : await perform(job);
      const progress = { sequence: 0, log: `Scripted ${job.task.kind}\n`, resources: [] };
      await call('POST result', { diagnostics: diagnostics?.(job) ?? [], providers: [], progress, ...outcome });
    } finally {
      running.delete(call);
    }
  }

  async function perform({ task, state, runId, call }: ScriptedJob): Promise<Partial<JobResult>> {
    if (task.rootModule.ephemeral) await call('POST ephemeral');
    if (task.kind === 'evaluate') {
      const value = answer(task.rootModule.files.map(({ text }) => text).join('\n'));
      return { outcome: 'evaluated', outputs: [{ name: 'answer_0', value, sensitive: true }] };
    }
    if (task.kind === 'plan') return plan(task, state, call);
    const { bytes } = await call('GET plan');
    await call('POST engine');
    worker.applied.push(runId);
    return apply(task, state, JSON.parse(strFromU8(unzipSync(bytes)['plan.json']!)), call);
  }

  await worker.register();
  const claiming = claimJobs();
  const timer = setInterval(
    () => void worker.heartbeat().catch((error) => worker.errors.push(error)),
    WORKER_HEARTBEAT_MS,
  );
  return worker;
}

type Call = (route: string, body?: object) => Promise<any>;
type ComponentTask = Exclude<Task, { kind: 'evaluate' }>;

/** The resource's attributes, or null if there is none. */
type Resource = { id?: string; input: string } | null;

const FAILED: Partial<JobResult> = {
  outcome: 'failed',
  diagnostics: [{ severity: 'error', summary: 'The script failed this job', detail: '' }],
};
const NO_INPUTS: Value = { kind: 'object', entries: [] };

/** The job's lease has ended. */
class Refused extends Error {}

function unlessRefused(error: unknown) {
  if (!(error instanceof Refused)) throw error;
}

/** Finds a deployment's inputs valid, and passes every check of an approval rule. */
function passEveryCheck(rootModule: string): Value {
  if (rootModule.includes('\nvalue = true\n')) return { kind: 'bool', value: true };
  if (!rootModule.includes('passes')) throw new Error(`The script has no answer to:\n${rootModule}`);
  return { kind: 'tuple', items: [{ kind: 'object', entries: [['passes', { kind: 'bool', value: true }]] }] };
}

async function plan(task: Task & { kind: 'plan' }, state: string | undefined, call: Call): Promise<Partial<JobResult>> {
  const before: Resource = JSON.parse(state ?? '{}').resources?.[0]?.instances[0].attributes ?? null;
  let after = task.mode === 'destroy' || task.mode === 'forget' ? null : before;
  if (task.mode === 'normal') after = { ...before, input: await modulesOf(task, call) };
  const changed = before?.input !== after?.input;
  if (changed && task.save) await call('PUT plan', zipSync({ 'plan.json': strToU8(JSON.stringify(after)) }));

  const action = before ? (after ? 'update' : 'delete') : 'create';
  const change: ResourceChange = {
    address: 'terraform_data.this',
    mode: 'managed',
    type: 'terraform_data',
    name: 'this',
    actions: [action],
    diff: { kind: 'object', action, entries: [] },
  };
  const view = { resources: changed ? [change] : [], drift: [], outputs: [] };
  const policies = task.inspection?.policies.map((policy) => judge(policy, after?.input ?? 'destroy'));
  return { outcome: 'planned', changed, outputs: outputsOf(task, after), inputs: NO_INPUTS, view, policies };
}

/** In place of Rego: a policy denies the modules that hold a text which it quotes. */
function judge({ name, digest, modules }: Inspection['policies'][number], planned: string): PolicyResult {
  const quoted = modules.flatMap(({ text }) => [...text.matchAll(/"(.+?)"/g)].map(([, word]) => word!));
  const found = quoted.filter((word) => planned.includes(word));
  return {
    name,
    digest,
    messages: found.map((word) => ({ level: 'deny', rule: 'main.deny', message: `No ${word}.` })),
  };
}

async function apply(task: ComponentTask, state: string | undefined, planned: Resource, call: Call) {
  const { lineage = randomUUID(), serial = 0 } = JSON.parse(state ?? '{}');
  const attributes = planned && { id: randomUUID(), ...planned };
  const resource = {
    mode: 'managed',
    type: 'terraform_data',
    name: 'this',
    provider: 'provider["terraform.io/builtin/terraform"]',
    instances: [{ schema_version: 0, attributes }],
  };
  const next = { version: 4, lineage, serial: serial + 1, outputs: {}, resources: attributes ? [resource] : [] };
  await call('POST state', { state: JSON.stringify(next), inputs: NO_INPUTS });
  return { outcome: 'applied' as const, outputs: outputsOf(task, attributes) };
}

function outputsOf({ outputs }: ComponentTask, resource: Resource) {
  const value: Value = resource?.id ? { kind: 'string', value: resource.id } : { kind: 'unknown', type: 'string' };
  return resource ? outputs.map(({ name, sensitive }) => ({ name, sensitive, value })) : [];
}

async function modulesOf({ sources }: Task, call: Call) {
  const { bytes } = await call(`GET archives/${sources.archiveId}`);
  const texts: Promise<Buffer>[] = [];
  const parser = new Parser({
    filter: (name) => name.endsWith('.tf'),
    onReadEntry: (entry) => void texts.push(entry.concat()),
  });
  const ended = once(parser, 'end');
  parser.end(bytes);
  await ended;
  return (await Promise.all(texts)).join('');
}
