import { z } from 'zod';
import { Problem, StackdClient, type WorkerSummary } from '#contracts';
import { titleOf } from '../engines.js';
import { runCheck, type CheckResult, skipped } from './check.js';

const TIMEOUT_MS = 10_000;

const Discovery = z.object({ issuer: z.string(), jwks_uri: z.string() });
const KeySet = z.object({ keys: z.array(z.object({ kid: z.string() })) });

export async function checkServer(url: string | undefined, token: string | undefined): Promise<CheckResult[]> {
  if (!url) return [skipped('server', 'STACKD_URL is not set, and no stackd dev is running')];
  const base = url.replace(/\/+$/, '');
  const advice = 'Start the server, or read its log. If it runs elsewhere, say where with --server-url.';
  const server = await runCheck('server', advice, () => getJson(`${base}/readyz`).then(() => `${base} is ready`));
  if (server.status === 'failed') return [server];
  return [server, ...(await Promise.all([checkIssuer(base), checkWorkers(base, token)]))];
}

/** Follows the path that a cloud takes from a token's issuer to its keys. */
function checkIssuer(base: string): Promise<CheckResult> {
  const advice = "Set the server's --public-url (STACKD_PUBLIC_URL) to an address that leads to its /.well-known/.";
  return runCheck('issuer', advice, async () => {
    const discover = async (at: string): Promise<z.infer<typeof Discovery>> =>
      Discovery.parse(await getJson(`${at}/.well-known/openid-configuration`));
    const keyIds = async (at: string): Promise<string[]> => KeySet.parse(await getJson(at)).keys.map(({ kid }) => kid);
    const { issuer } = await discover(base);
    const published = await discover(issuer);
    const [own, found] = await Promise.all([keyIds(`${base}/.well-known/jwks.json`), keyIds(published.jwks_uri)]);
    if (published.issuer !== issuer || !own.every((kid) => found.includes(kid))) {
      throw new Error(`${issuer} leads to another issuer`);
    }
    const { protocol, port } = new URL(issuer);
    return protocol === 'https:' && !port ? issuer : `${issuer} (AWS would need public HTTPS with no port)`;
  });
}

async function checkWorkers(url: string, token: string | undefined): Promise<CheckResult> {
  if (!token) return skipped('workers', 'STACKD_TOKEN is not set');
  const advice =
    'Check STACKD_TOKEN. Start "stackd worker" in each pool that a stack or a deployment names, or read its log.';
  return runCheck('workers', advice, async () => {
    const client = new StackdClient({ url, token, signal: AbortSignal.timeout(TIMEOUT_MS) });
    const workers: WorkerSummary[] = [];
    for await (const worker of client.workers()) workers.push(worker);
    if (workers.length === 0) throw new Error('No worker is registered');
    for await (const { name, pool, applyPool } of client.stacks()) {
      const empty = [pool, applyPool ?? pool].find((wanted) => !workers.some((worker) => worker.pool === wanted));
      if (empty) throw new Error(`Stack "${name}" needs a worker in pool "${empty}"`);
    }
    for await (const { pool } of client.queues()) {
      if (!workers.some((worker) => worker.pool === pool))
        throw new Error(`A deployment needs a worker in pool "${pool}"`);
    }
    const engines = new Set(workers.flatMap((worker) => worker.engines.map(titleOf)));
    return `${workers.length}, with ${[...engines].join(', ')}`;
  });
}

async function getJson(url: string): Promise<unknown> {
  const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS) }).catch((error: Error) => {
    throw new Error(`No answer from ${url}`, { cause: error.cause ?? error });
  });
  const body: unknown = await response.json().catch(() => undefined);
  if (response.ok && body !== undefined) return body;
  throw new Error(Problem.safeParse(body).data?.detail ?? `${url} answered ${response.status}, and not as stackd does`);
}
