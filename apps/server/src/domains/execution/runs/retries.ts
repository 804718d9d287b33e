import { Injectable } from '@nestjs/common';
import { isPartial, isRetryable, ProblemError, type Restart, type RunSummary } from '#contracts';
import { shellWord } from '#printable';
import { RUN_KINDS } from '#runs';
import { type Caller, Database } from '../../../platform/index.js';
import { ConfigurationStore } from '../../stacks/index.js';
import type { RunTarget } from '../machine/run-creator.js';
import { RunStore } from '../store/run-store.js';
import { type RequestedOrder, RunStarter } from './run-starter.js';
import { summarise } from './run-views.js';

/** No field may be left out, so an option that is added to runs fails the type check until a retry repeats it. */
type Complete<Fields> = { [Name in keyof Required<Fields>]: Fields[Name] };

@Injectable()
export class Retries {
  constructor(
    private readonly db: Database,
    private readonly configurations: ConfigurationStore,
    private readonly runs: RunStore,
    private readonly starter: RunStarter,
  ) {}

  async start(caller: Caller, id: string, { autoApprove }: Restart, request?: string): Promise<RunSummary> {
    const row = await this.db.run.findUnique({ where: { id }, include: { stack: true, deployment: true } });
    if (!row) throw new ProblemError('not_found', `There is no run ${id}.`);
    refuseUnlessRetryable(summarise(row));
    const source = await this.configurations.load(row.configurationId);
    const later = RUN_KINDS[row.kind].applies && (await this.runs.overtaker(this.db, row, source.contentKey));
    if (later) throw overtaken(summarise(row), later);

    const target: Complete<RunTarget> = {
      name: row.deployment.name,
      source,
      // Its kind says so already.
      deleted: undefined,
      push: undefined,
      replace: row.replace,
      rollbackFrom: row.rollbackFrom ?? undefined,
    };
    const mayReadSecrets = caller.may('read-secrets', row.stack.name, row.deployment.name);
    const order: Complete<RequestedOrder> = {
      kind: row.kind,
      changedOnly: row.changedOnly,
      selection: isPartial(row) ? { include: row.include, exclude: row.exclude } : undefined,
      planJson: row.planJson && mayReadSecrets,
      debug: row.debug && mayReadSecrets,
      autoApprove,
      request,
      retryOf: id,
    };
    return this.starter.startOneFor(caller, row.stack, target, order);
  }
}

function refuseUnlessRetryable(run: RunSummary): void {
  if (isRetryable(run)) return;
  const why =
    run.mode === 'push'
      ? 'pushed a state, which is not kept after its run. Push it again.'
      : `is ${run.status.replace('_', ' ')}. Only a run that is failed, cancelled, discarded or stale can be retried.`;
  throw new ProblemError('cannot_retry', `Run ${run.id} ${why}`);
}

function overtaken(run: RunSummary, later: string): ProblemError {
  const { id, stack, deployment, configurationId, operation, include, exclude } = run;
  const selection = [
    ...include.map((address) => ` --component ${shellWord(address)}`),
    ...exclude.map((address) => ` --exclude ${shellWord(address)}`),
  ];
  const command = `stackd ${operation} --stack ${shellWord(stack)} --configuration ${configurationId} --deployment ${shellWord(deployment)}${selection.join('')}`;
  return new ProblemError(
    'cannot_retry',
    `Run ${later} has been applied since run ${id}, and a retry would undo it. If that is what you want: ${command}`,
  );
}
