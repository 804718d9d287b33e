import { createHash } from 'node:crypto';
import {
  type Diagnostic,
  ENGINE_WORDING,
  type JournalEntry,
  type PlanView,
  type ResourceAtRisk,
  type ResourceChange,
  RISK_SUMMARIES,
} from '#contracts';
import { managedObjects, type State } from '#tfstate';

export interface InterruptedApply {
  readonly component: string;
  readonly planned: readonly ResourceChange[];
  readonly journal: readonly JournalEntry[];
  /** False if the worker went silent, so that the journal may lack its last entries. */
  readonly journalIsWhole: boolean;
  /** What the engine said as it ended. */
  readonly diagnostics?: readonly Diagnostic[];
  readonly before?: State;
  readonly after?: State;
}

export interface Risk {
  readonly atRisk: ResourceAtRisk[];
  /** Those of `atRisk` that a later run would create a second time. */
  readonly creations: ResourceAtRisk[];
  readonly diagnostics: Diagnostic[];
}

interface StoredObject {
  readonly id: unknown;
  readonly attributes: string;
}

interface Unrecorded {
  readonly address: string;
  readonly isCreation: boolean;
  readonly event?: JournalEntry;
}

const LISTED = 50;
const STEPS = ['create', 'update', 'delete'];

/** Sorts the planned changes of an apply that did not end well into those that the state records, and those at risk. */
export function assessRisk(apply: InterruptedApply): Risk {
  const { component, journalIsWhole } = apply;
  const planned = apply.planned.filter(({ mode, actions }) => mode === 'managed' && actions.some(isStep));
  const [before, after] = [objectsIn(apply.before), objectsIn(apply.after)];
  const journal = new Map(planned.map(({ address }): [string, JournalEntry[]] => [address, []]));
  for (const event of apply.journal) journal.get(event.address)?.push(event);
  const recorded: string[] = [];
  const unrecorded: Unrecorded[] = [];

  // The state lists a deposed object until it is gone, so there is nothing in its deletion to forget.
  for (const { address, actions } of planned.filter(({ deposed }) => deposed === undefined)) {
    const events = journal.get(address) ?? [];
    const creation = events.findLast(({ action }) => action !== 'delete');
    // A replacement that is known not to have reached its creation is at most a deletion.
    const isCreation = actions.includes('create') && (creation !== undefined || !journalIsWhole);
    const event = isCreation ? creation : events.at(-1);
    if (!event && journalIsWhole) continue;
    const step = isCreation ? 'create' : actions.includes('update') ? 'update' : 'delete';
    if (isRecorded(step, event, before.get(address), after.get(address))) recorded.push(address);
    else unrecorded.push({ address, isCreation, event });
  }

  // An engine that ends in order records what a failed change left, as far as the provider told it.
  const endedInOrder = journalIsWhole && unrecorded.every(({ event }) => event?.step === 'failed');
  const refused = refusedByProvider(apply.diagnostics ?? []);
  const open = unrecorded.filter(({ address, isCreation }) => !endedInOrder || (isCreation && !refused.has(address)));
  const present = ({ address, event }: Unrecorded): ResourceAtRisk => {
    const step = event?.step === 'failed' ? 'started' : (event?.step ?? 'unknown');
    return { component, address, step, id: event?.id, sensitive: event?.sensitive };
  };
  const atRisk = open.map(present);
  return {
    atRisk,
    creations: open.filter(({ isCreation }) => isCreation).map(present),
    diagnostics: atRisk.length === 0 && journalIsWhole ? [] : [{ ...summarise(recorded, atRisk), component }],
  };
}

/** False once the journal shows every planned change as finished. The engine then only writes its outputs and state. */
export function hasWorkLeft({ resources, invocations = [] }: PlanView, journal: readonly JournalEntry[]): boolean {
  const steps = resources.flatMap(({ actions }) => actions.filter(isStep));
  const finished = journal.filter(({ step, action }) => step === 'finished' && isStep(action));
  // The journal says nothing of actions.
  return finished.length < steps.length || invocations.length > 0;
}

export function isStep(action: string): boolean {
  return STEPS.includes(action);
}

function isRecorded(
  step: 'create' | 'update' | 'delete',
  event: JournalEntry | undefined,
  before: StoredObject | undefined,
  after: StoredObject | undefined,
): boolean {
  if (step === 'delete' || !after) return step === 'delete' && !after;
  if (!before) return true;
  const isFinished = event?.step === 'finished';
  // The plan's refresh also changes attributes, so a difference alone does not show that a change was made.
  const isChanged = event !== undefined && event.step !== 'started' && after.attributes !== before.attributes;
  if (step === 'update') return isFinished || isChanged;
  if (before.id === undefined) return isChanged;
  return after.id !== before.id || (isFinished && hasId(event, after.id));
}

function hasId({ id, idDigest }: JournalEntry, stored: unknown): boolean {
  return idDigest ? idDigest === createHash('sha256').update(String(stored)).digest('hex') : id === stored;
}

/** The resources whose failure the provider explained. */
function refusedByProvider(diagnostics: readonly Diagnostic[]): Set<string | undefined> {
  const errors = diagnostics.filter(({ severity }) => severity === 'error');
  const refused = new Set(errors.map(({ resource }) => resource));
  for (const { summary, resource } of errors) if (ENGINE_WORDING.noAnswer.test(summary)) refused.delete(resource);
  return refused;
}

function summarise(recorded: readonly string[], atRisk: readonly ResourceAtRisk[]): Diagnostic {
  const lists = [
    list('Recorded in the state:', recorded),
    list('At risk, since the state does not record the change:', atRisk.map(describe)),
  ];
  const detail = lists.filter(Boolean).join('\n');
  return atRisk.length > 0
    ? { severity: 'error', summary: RISK_SUMMARIES.some, detail }
    : { severity: 'warning', summary: RISK_SUMMARIES.none, detail };
}

function describe({ address, step, id }: ResourceAtRisk): string {
  return `${address} (${step === 'unknown' ? 'may have started' : step}${id === undefined ? '' : `, id ${id}`})`;
}

function list(heading: string, items: readonly string[]): string {
  const rest = items.length > LISTED ? [`and ${items.length - LISTED} more`] : [];
  return items.length > 0 ? [heading, ...items.slice(0, LISTED), ...rest].join('\n  ') : '';
}

/** Each current object, by the address that the engine gives it. */
function objectsIn(state: State | undefined): Map<string, StoredObject> {
  const objects = state ? managedObjects(state) : [];
  return new Map(
    objects.map(({ address, instance: { attributes } }) => [
      address,
      { id: (attributes as { id?: unknown } | undefined)?.id, attributes: JSON.stringify(attributes) },
    ]),
  );
}
