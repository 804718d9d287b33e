import { Injectable } from '@nestjs/common';
import { addressAfterMoves, canonicalAddress } from '#planner';
import {
  type AdmissionFacts,
  type ApprovedPlan,
  fullAddress,
  mayBeInDoubt,
  type Rollout,
  type RolloutMember,
} from '#runs';
import { Holds } from '../../deployments/index.js';
import type { OpenRun } from '../machine/open-run.js';
import { Dependencies } from '../store/dependencies.js';
import { JobStore } from '../store/job-store.js';
import { Rounds } from '../store/rounds.js';
import { RunStore } from '../store/run-store.js';
import { PolicyGate } from './policy-gate.js';

/** Gathers the facts by which the run machine lets a waiting run go on. */
@Injectable()
export class Admission {
  constructor(
    private readonly runs: RunStore,
    private readonly rounds: Rounds,
    private readonly holds: Holds,
    private readonly jobs: JobStore,
    private readonly dependencies: Dependencies,
    private readonly policies: PolicyGate,
  ) {}

  async admit(run: OpenRun): Promise<void> {
    if (await this.policies.endIfUnseen(run)) return;
    const isInDoubt = run.status === 'approved' && mayBeInDoubt(run.facts);
    const approved = isInDoubt ? await this.#approvedPlan(run) : undefined;
    await run.send({ type: 'admit', facts: await this.factsFor(run), approved });
  }

  async factsFor(run: OpenRun): Promise<AdmissionFacts> {
    const { tx, row, source, traits } = run;
    const dependant = { name: row.deployment.name, source, batch: row.batch };
    const dependencies = traits.promotes ? await this.dependencies.of(tx, dependant) : [];
    const mayBePassed = row.status === 'queued' && (dependencies.length > 0 || row.rollout !== null);
    return {
      dependencies,
      overtakenBy: mayBePassed ? await this.runs.overtaker(tx, row, source.contentKey) : undefined,
      hold: await this.holds.of(tx, row.deploymentId),
      rollout: await rolloutOf(run),
      earlier: row.status === 'queued' ? await this.runs.firstInLine(tx, row.deploymentId, { lt: row.id }) : [],
    };
  }

  async #approvedPlan(run: OpenRun): Promise<ApprovedPlan> {
    const { tx, row } = run;
    const components = (await this.rounds.plans(tx, row.id, row.round)).flatMap((plan) => plan.components);
    const creations = components.flatMap(({ component, resources }) =>
      resources
        .filter(({ actions }) => actions.includes('create'))
        .map(({ address }) => fullAddress({ component, address })),
    );
    creations.push(...(await this.#createdElsewhere(run, creations)));
    return { creations, approver: (await this.rounds.approvals(tx, row.id)).at(-1)?.approver ?? null };
  }

  /** What was at risk has the address that it had then, and the plan may create it where a `moved` block leads. */
  async #createdElsewhere(run: OpenRun, creations: readonly string[]): Promise<string[]> {
    const { tx, row } = run;
    if (!run.moves || creations.length === 0) return [];
    const jobs = await this.jobs.ofRound(tx, row.id, row.round);
    const created = new Set(creations.map(canonicalAddress));
    return row.wasAtRisk.filter((address) => {
      const after = addressAfterMoves(run.setting, jobs, address);
      return after === undefined || (after !== address && created.has(after));
    });
  }
}

async function rolloutOf(run: OpenRun): Promise<Rollout | undefined> {
  const { id, rollout } = run.row;
  if (!rollout || !run.block.group) return undefined;
  const { name, failureTolerance = Infinity, eagerPlan } = run.block.group;
  const others = await run.tx.$queryRaw<RolloutMember[]>`
    SELECT r.id, d.name AS deployment, r.status, r.round, d."lockedAt" IS NOT NULL OR count(h.id) > 0 AS "isBlocked"
    FROM "Run" r JOIN "Deployment" d ON d.id = r."deploymentId" LEFT JOIN "Hold" h ON h."deploymentId" = d.id
    WHERE r.rollout = ${rollout} AND r.id <> ${id} GROUP BY r.id, d.id ORDER BY r.id`;
  return { group: name, failureTolerance, eagerPlan, others };
}
