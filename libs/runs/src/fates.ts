import type { JournalEntry, ResourceAtRisk, ResourceChange, ResourceOutcome } from '#contracts';
import { instanceAddress, managedResources, type State, type StateInstance } from '#tfstate';
import { type InterruptedApply, isStep } from './at-risk.js';
import { withoutInterruption } from './interruption.js';

/** What became of one planned change, in an apply that did not succeed. */
export type Fate = Pick<ResourceOutcome, 'address' | 'deposed' | 'outcome' | 'note'>;

type Verdict = Pick<Fate, 'outcome' | 'note'>;

interface Evidence {
  readonly events: readonly JournalEntry[];
  readonly journalIsWhole: boolean;
  readonly isAtRisk: boolean;
  /** The job was stopped, and no error of the resource's own says that it failed. */
  readonly isCutOff: boolean;
  readonly before?: StateInstance;
  readonly after?: StateInstance;
}

const HALVES: Record<string, string> = {
  delete: 'The old one was destroyed.',
  create: 'The new one was created, and the old one is still to be destroyed.',
};

/** From the journal and the states. The changes that were not begun are left out. */
export function fatesOf(apply: InterruptedApply, atRisk: readonly ResourceAtRisk[]): Fate[] {
  const [before, after] = [objectsIn(apply.before), objectsIn(apply.after)];
  const journal = new Map(apply.planned.map(({ address }): [string, JournalEntry[]] => [address, []]));
  for (const event of apply.journal) if (isStep(event.action)) journal.get(event.address)?.push(event);
  const unrecorded = new Set(atRisk.map(({ address }) => address));
  const errors = withoutInterruption(apply.diagnostics ?? [])?.filter(({ severity }) => severity === 'error');
  const failed = errors && new Set(errors.map(({ resource }) => resource));

  return apply.planned.filter(isChange).flatMap((change) => {
    const { address, deposed } = change;
    const verdict = judge(change, {
      events: journal.get(address) ?? [],
      journalIsWhole: apply.journalIsWhole,
      isAtRisk: unrecorded.has(address),
      isCutOff: failed?.has(address) === false,
      before: before.get(objectKey(change)),
      after: after.get(objectKey(change)),
    });
    return verdict.outcome === 'not_begun' ? [] : [{ address, deposed, ...verdict }];
  });
}

export function isChange({ actions }: ResourceChange): boolean {
  return actions.some((action) => action !== 'no-op' && action !== 'read');
}

export function objectKey({ address, deposed = '' }: { address: string; deposed?: string }): string {
  return `${deposed} ${address}`;
}

function judge({ actions, deposed }: ResourceChange, evidence: Evidence): Verdict {
  const { journalIsWhole, isAtRisk, before, after } = evidence;
  const steps = actions.filter(isStep);
  const events = evidence.events.filter(({ action }) => steps.includes(action));
  const finished = events.filter(({ step }) => step === 'finished');
  const hasFailed = events.some(({ step }) => step === 'failed');
  const stopped = hasFailed && !evidence.isCutOff ? 'failed' : 'interrupted';

  // The journal says nothing of forgetting, and does not tell a deposed object from the current one.
  if (deposed !== undefined || steps.length === 0) {
    if (before && !after) return { outcome: 'done' };
    if (events.length > 2 * finished.length) return { outcome: stopped };
    return { outcome: journalIsWhole ? 'not_begun' : 'unknown' };
  }
  const isCreated = steps.includes('create') && after !== undefined && (!before || idOf(before) !== idOf(after));
  const wasTried = isCreated || events.some(({ action }) => action === 'create');
  if (finished.length >= steps.length) return { outcome: 'done' };
  if (after?.status === 'tainted' && wasTried) return { outcome: 'tainted' };
  // A lost worker's state may have come without the journal's last entries.
  if (!journalIsWhole && !isAtRisk && !hasFailed && actions.join() !== 'create,delete') return { outcome: 'done' };
  if (events.length === 0) return { outcome: journalIsWhole ? 'not_begun' : 'unknown' };
  return { outcome: stopped, note: HALVES[finished[0]?.action ?? ''] };
}

function idOf({ attributes }: StateInstance): unknown {
  return (attributes as { id?: unknown } | undefined)?.id;
}

function objectsIn(state: State | undefined): Map<string, StateInstance> {
  const objects = (state ? managedResources(state) : []).flatMap((resource) =>
    resource.instances.map((instance) => {
      const address = instanceAddress(resource, instance);
      return [objectKey({ address, deposed: instance.deposed }), instance] as const;
    }),
  );
  return new Map(objects);
}
