import { Injectable, type OnModuleInit } from '@nestjs/common';
import { isDenial, type PolicyCheck, type PolicyResult, type PolicyVersion } from '#contracts';
import { isSubjectToPolicy } from '#runs';
import { Notifications } from '../../../platform/index.js';
import { POLICIES_CHANNEL, PoliciesService } from '../../policies/index.js';
import type { OpenRun } from '../machine/open-run.js';
import { RunWaker } from '../machine/run-waker.js';
import { isInspected, type Jobs } from '../store/job-store.js';

interface Verdict {
  /** Undefined if the stack has no policy. */
  readonly check?: PolicyCheck;
  readonly deniedBy: readonly string[];
}

/** Lets no round start to apply unless every policy, as it is now, has seen every plan in it. */
@Injectable()
export class PolicyGate implements OnModuleInit {
  readonly #current = new WeakMap<OpenRun, readonly PolicyVersion[]>();

  constructor(
    private readonly policies: PoliciesService,
    private readonly notifications: Notifications,
    private readonly waker: RunWaker,
  ) {}

  onModuleInit(): void {
    this.notifications.listen(POLICIES_CHANNEL, () => this.waker.wakeAwaitingApproval());
  }

  /** Before a round's first job, so that claiming the jobs of a stack without a policy costs no query. */
  async prepare(run: OpenRun): Promise<void> {
    const hasPolicy = (await this.#policiesOf(run)).length > 0;
    if (hasPolicy !== run.row.hasPolicy) run.change({ hasPolicy });
  }

  /** Undefined if a policy was set while the round was planned. It is then planned again. */
  async verdictOn(run: OpenRun, jobs: Jobs): Promise<Verdict | undefined> {
    const policies = await this.#policiesOf(run);
    if (policies.length === 0) {
      delete run.report.policies;
      return { deniedBy: [] };
    }
    const plans = resultsByComponent(jobs);
    // Planning again would not mend that.
    if (run.row.hasPolicy && plans.some(({ results }) => !results)) throw new Error('A worker ignored the policies');
    const unseen = policies.filter((policy) => plans.some(({ results }) => !results?.some(isVersion(policy))));
    if (unseen.length > 0) {
      await run.send({ type: 'policyChange', policies: namesOf(unseen) });
      run.runsToWake.add(run.row.id);
      return undefined;
    }

    const findings = policies.flatMap((policy) =>
      plans.flatMap(({ component, results }) =>
        (results?.find(isVersion(policy))?.messages ?? []).map((each) => ({ ...each, policy: policy.name, component })),
      ),
    );
    run.report.policies = policies;
    const deniedBy = [...new Set(findings.filter(isDenial).map(({ policy }) => policy))];
    return { check: { policies: [...policies], findings }, deniedBy };
  }

  /** Ends a run whose waiting plan some policy has not seen, and says whether it did. */
  async endIfUnseen(run: OpenRun): Promise<boolean> {
    if (run.status !== 'awaiting_approval' && run.status !== 'approved') return false;
    const unseen = (await this.#policiesOf(run)).filter((policy) => !run.report.policies?.some(isVersion(policy)));
    if (unseen.length > 0) await run.send({ type: 'policyChange', policies: namesOf(unseen) });
    return unseen.length > 0;
  }

  /** Read once in a transaction. */
  async #policiesOf(run: OpenRun): Promise<readonly PolicyVersion[]> {
    if (!isSubjectToPolicy(run.row.kind)) return [];
    const policies = this.#current.get(run) ?? (await this.policies.versionsFor(run.tx, run.row.stack.name));
    this.#current.set(run, policies);
    return policies;
  }
}

/** A component that is deferred as a whole has no plan, and nothing of it is applied. */
function resultsByComponent(jobs: Jobs): { component: string; results?: PolicyResult[] }[] {
  return [...jobs.values()]
    .flatMap(({ spec, result }) =>
      isInspected(spec) && result?.outcome === 'planned' && (result.changed || !result.deferral)
        ? [{ component: spec.component, results: result.policies }]
        : [],
    )
    .toSorted((a, b) => (a.component < b.component ? -1 : 1));
}

function isVersion({ name, digest }: PolicyVersion): (other: PolicyVersion) => boolean {
  return (other) => other.name === name && other.digest === digest;
}

function namesOf(policies: readonly PolicyVersion[]): string[] {
  return policies.map(({ name }) => name);
}
