import { Injectable } from '@nestjs/common';
import { pushRound, type RoundInput, type Schedule } from '#planner';
import { plural } from '#printable';
import { describeLock } from '#runs';
import { providersIn, rootBlocksIn } from '#tfstate';
import { audit, SYSTEM } from '../../../platform/index.js';
import { checkPush, DeploymentStore, type Push, skimOrRefuse, StateStore } from '../../deployments/index.js';
import type { OpenRun } from '../machine/open-run.js';
import type { Jobs } from '../store/job-store.js';
import { Rounds } from '../store/rounds.js';
import { RunStore } from '../store/run-store.js';
import { RunJobs } from './run-jobs.js';
import { UnappliedPlans } from './unapplied-plans.js';

/** A push, from `planning` to its end. Its configuration is not applied, and does not become the last that was. */
@Injectable()
export class Pushing {
  constructor(
    private readonly runs: RunStore,
    private readonly rounds: Rounds,
    private readonly jobs: RunJobs,
    private readonly plans: UnappliedPlans,
    private readonly deployments: DeploymentStore,
    private readonly states: StateStore,
  ) {}

  async advance(run: OpenRun, round: RoundInput, jobs: Jobs): Promise<void> {
    const { tx, row } = run;
    const push = await this.runs.pushOf(tx, row.id);
    const file = skimOrRefuse(push.state);
    const pushed = { component: push.component, providers: providersIn(file), blocks: rootBlocksIn(file) };
    const { requests, components, diagnostics, outcome } = pushRound(run.setting, round, pushed);
    if (outcome.kind !== 'planned') run.show(components);
    run.note('push', diagnostics);
    if (outcome.kind === 'failed') return run.send({ type: 'fail' });
    if (outcome.kind !== 'planned') return this.jobs.dispatch(run, requests, jobs);

    const { objection, serial = 0 } = await checkPush(tx, this.states, row.deploymentId, push);
    const refusal = describeLock(run.facts.deployment) ?? objection;
    if (refusal) return run.send({ type: 'fail', reason: refusal });
    await this.rounds.save(tx, row.id, outcome.plan, outcome.schedule);
    const summary = await this.#store(run, { ...push, serial }, outcome.schedule, jobs);
    run.show(components.map((each) => ({ ...each, status: 'applied' })));
    await run.send({ type: 'push', summary });
  }

  async #store(run: OpenRun, push: Push & { serial: number }, schedule: Schedule, jobs: Jobs): Promise<string> {
    const { tx, row } = run;
    const { component, module, force, serial } = push;
    const { id: version, resources } = await this.plans.storePushed(run, schedule, jobs, push);
    if (schedule.outputs) await this.deployments.setOutputs(tx, row.deploymentId, schedule.outputs);
    await this.deployments.recordAttempt(tx, row.deploymentId, { engine: row.engineName });

    const details = { run: row.id, deployment: row.deployment.name, component, module, force, version };
    await audit(tx, { actor: row.author ?? SYSTEM, action: 'state.pushed', stack: row.stack.name, details });
    return `Stored the state of ${component} as serial ${serial}, with ${plural(resources, 'resource')}.`;
  }
}
