import { Injectable } from '@nestjs/common';
import { type AdmissionFacts, type ApprovedPlan, fullAddress, mayBeInDoubt, type Rollout } from '#runs';
import { Holds } from '../../deployments/index.js';
import type { OpenRun } from '../machine/open-run.js';
import { Rounds } from '../store/rounds.js';
import { RunStore } from '../store/run-store.js';

/** Gathers the facts by which the run machine lets a waiting run go on. */
@Injectable()
export class Admission {
  constructor(
    private readonly runs: RunStore,
    private readonly rounds: Rounds,
    private readonly holds: Holds,
  ) {}

  async admit(run: OpenRun): Promise<void> {
    const isInDoubt = run.status === 'approved' && mayBeInDoubt(run.facts);
    const approved = isInDoubt ? await this.#approvedPlan(run) : undefined;
    await run.send({ type: 'admit', facts: await this.factsFor(run), approved });
  }

  async factsFor(run: OpenRun): Promise<AdmissionFacts> {
    const { tx, row } = run;
    return {
      hold: await this.holds.of(tx, row.deploymentId),
      rollout: await rolloutOf(run),
      earlier: row.status === 'queued' ? await this.runs.firstInLine(tx, row.deploymentId, { lt: row.id }) : [],
    };
  }

  async #approvedPlan({ tx, row }: OpenRun): Promise<ApprovedPlan> {
    const components = (await this.rounds.plans(tx, row.id, row.round)).flatMap((plan) => plan.components);
    const creations = components.flatMap(({ component, resources }) =>
      resources
        .filter(({ actions }) => actions.includes('create'))
        .map(({ address }) => fullAddress({ component, address })),
    );
    return { creations, approver: (await this.rounds.approvals(tx, row.id)).at(-1)?.approver ?? null };
  }
}

async function rolloutOf(run: OpenRun): Promise<Rollout | undefined> {
  const { id, rollout } = run.row;
  if (!rollout || !run.block.group) return undefined;
  const { name, failureTolerance = Infinity, eagerPlan } = run.block.group;
  const groups = await run.tx.run.groupBy({
    by: ['status', 'round'],
    where: { rollout, id: { not: id } },
    _count: true,
  });
  const others = groups.map(({ status, round, _count }) => ({ status, round, count: _count }));
  return { group: name, failureTolerance, eagerPlan, others };
}
