import type { RunMode, StartRuns } from '#contracts';
import { audit, SYSTEM } from '../audit/audit.js';
import { lockName } from '../database/advisory-lock.js';
import { fromNow } from '../database/clock.js';
import type { Transaction } from '../database/database.js';
import { newId } from '../database/new-id.js';
import { KEPT_MS } from '../http/idempotent-requests.js';
import type { StoredConfiguration } from '../stacks/configuration-store.js';
import { pinConfigurations } from '../stacks/removed.js';

export interface RunTarget {
  readonly name: string;
  readonly source: StoredConfiguration;
  /** The newest configuration has no such block, and `source` is the last that had. */
  readonly deleted?: boolean;
  readonly replace?: string[];
}

interface Order {
  readonly operation: StartRuns['operation'];
  readonly mode?: RunMode;
  readonly autoApprove: boolean;
  /** None if a change upstream or a schedule is the cause. */
  readonly author?: string;
  /** A `RequestDigest`. Its repeat is given the runs that the first request made. */
  readonly request?: string;
}

/** Queues a run for each deployment of one stack, and gives their ids. */
export async function createRuns(
  tx: Transaction,
  targets: readonly RunTarget[],
  { operation, mode = 'normal', autoApprove, author, request }: Order,
): Promise<string[]> {
  const earlier = request ? await runsMadeBy(tx, request) : [];
  if (earlier.length > 0) return earlier;

  const configurationIds = targets.map(({ source }) => source.id);
  await pinConfigurations(tx, configurationIds);
  const names = targets.map(({ name }) => name);
  const stackId = targets[0]?.source.stackId ?? '';
  // Sorted, so that two requests that create the same deployments cannot deadlock.
  await tx.deployment.createMany({
    data: names.toSorted().map((name) => ({ id: newId('deployment'), stackId, name })),
    skipDuplicates: true,
  });
  const rows = await tx.deployment.findMany({
    where: { stackId, name: { in: names } },
    select: { id: true, name: true },
  });
  const ids = new Map(rows.map(({ id, name }) => [name, id]));

  const batch = newId('rollout');
  const data = targets.map(({ name, source, deleted = false, replace = [] }) => {
    const { group, destroy = false } = source.configuration.deployments.deployments.get(name) ?? {};
    const limited = operation !== 'plan' && mode === 'normal' && !deleted && group?.failureTolerance !== undefined;
    return {
      id: newId('run'),
      stackId,
      deploymentId: ids.get(name) ?? '',
      configurationId: source.id,
      operation,
      mode,
      replace,
      author,
      request,
      destroy: mode === 'normal' && (operation === 'destroy' || destroy || deleted),
      autoApprove: autoApprove && !deleted,
      needsReview: deleted,
      rollout: limited ? `${batch} ${group.name}` : null,
    };
  });
  await tx.run.createMany({ data });
  const stack = await tx.stack.findUnique({ where: { id: stackId }, select: { name: true } });
  const started = data.map((run, index) => ({
    run: run.id,
    deployment: names[index],
    configuration: run.configurationId,
    operation,
    mode: mode === 'normal' ? undefined : mode,
    replace: run.replace.length > 0 ? run.replace : undefined,
    destroy: run.destroy,
    autoApprove: run.autoApprove,
  }));
  const action = 'run.started' as const;
  await audit(tx, ...started.map((details) => ({ actor: author ?? SYSTEM, action, stack: stack?.name, details })));
  return data.map(({ id }) => id);
}

async function runsMadeBy(tx: Transaction, request: string): Promise<string[]> {
  // The first request may not have committed yet.
  await lockName(tx, request);
  const where = { request, createdAt: { gt: fromNow(-KEPT_MS) } };
  const runs = await tx.run.findMany({ where, select: { id: true }, orderBy: { id: 'asc' } });
  return runs.map(({ id }) => id);
}
