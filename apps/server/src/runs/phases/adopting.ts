import { Injectable } from '@nestjs/common';
import { hasUnknown } from '#hcl';
import { adoptionRound, jobKey, type RoundInput, type Schedule } from '#planner';
import { audit, SYSTEM } from '../../audit/audit.js';
import { JobArtifacts } from '../../jobs/job-artifacts.js';
import { InstanceRecords } from '../../state/instance-records.js';
import { describeLock } from '../../state/lock-status.js';
import { checkPush } from '../../state/push-checks.js';
import { withSerial } from '../../state/pushed-state.js';
import { providersIn, readStateFile, rootBlocksIn } from '../../state/state-file.js';
import { StateStore, type Push } from '../../state/state-store.js';
import type { OpenRun } from '../open-run.js';
import { Rounds } from '../rounds.js';
import { RunJobs, type Jobs } from '../run-jobs.js';
import { finish } from '../run-lifecycle.js';

/** A push, from `planning` to its end. Its configuration is not applied, and does not become the last that was. */
@Injectable()
export class Adopting {
  constructor(
    private readonly jobs: RunJobs,
    private readonly artifacts: JobArtifacts,
    private readonly records: InstanceRecords,
    private readonly states: StateStore,
    private readonly rounds: Rounds,
  ) {}

  async advance(run: OpenRun, round: RoundInput, jobs: Jobs): Promise<void> {
    const { tx, row } = run;
    const push = await this.states.pushOf(tx, row.id);
    const file = readStateFile(push.state);
    const adoption = { component: push.component, providers: providersIn(file), blocks: rootBlocksIn(file) };
    const { requests, components, diagnostics, outcome } = adoptionRound(run.setting, round, adoption);
    if (outcome.kind !== 'planned') run.show(components);
    run.note('push', diagnostics);
    if (outcome.kind === 'failed') return finish(run, 'failed');
    if (outcome.kind !== 'planned') return this.jobs.dispatch(run, requests, jobs);

    const { objection, serial = 0 } = await checkPush(tx, this.states, row.deploymentId, push);
    const refusal = describeLock(row.deployment) ?? objection;
    if (refusal) return finish(run, 'failed', refusal);
    await this.rounds.save(tx, row.id, outcome.plan, outcome.schedule);
    const told = await this.#store(run, push, serial, outcome.schedule, jobs);
    run.show(components.map((each) => ({ ...each, status: 'applied' })));
    await finish(run, 'applied', told);
  }

  async #store({ tx, row }: OpenRun, push: Push, serial: number, schedule: Schedule, jobs: Jobs): Promise<string> {
    const { component, module, force } = push;
    const job = jobs.get(jobKey('plan', component));
    const artifact = job && (await this.artifacts.read(tx, job.id, 'state'));
    if (!artifact || job.result?.outcome !== 'planned') throw new Error(`No job upgraded the state of ${component}`);
    const { text, scrubbed } = JSON.parse(artifact.toString()) as { text: string; scrubbed: boolean };

    const instance = await this.records.findOrCreate(tx, row.deploymentId, component);
    const state = { ...this.states.check(withSerial(text, serial)), scrubbed };
    const { id: version, resources } = await this.states.advance(tx, instance, state, { jobId: job.id });
    const { inputs, outputs } = job.result;
    await this.records.update(tx, instance, {
      inputs,
      outputs: outputs.some(({ value }) => hasUnknown(value)) ? undefined : outputs,
      dependencies: schedule.steps[0]?.dependencies,
    });
    if (schedule.outputs) await this.records.setStackOutputs(tx, row.deploymentId, schedule.outputs);
    await tx.deployment.updateMany({ where: { id: row.deploymentId }, data: { engine: row.engineName } });

    const details = { run: row.id, deployment: row.deployment.name, component, module, force, version };
    await audit(tx, { actor: row.author ?? SYSTEM, action: 'state.pushed', stack: row.stack.name, details });
    return `Stored the state of ${component} as serial ${serial}, with ${resources} resource${resources === 1 ? '' : 's'}.`;
  }
}
