import type { Diagnostic, ResourceAtRisk, ResourceChange, ResourceEvent } from '#contracts';
import { quoteString } from '#hcl';
import type { StateFile } from '../state/state-file.js';

export interface InterruptedApply {
  readonly component: string;
  readonly planned: readonly ResourceChange[];
  readonly journal: readonly ResourceEvent[];
  /** False if the worker went silent, so that the journal may lack its last entries. */
  readonly journalIsWhole: boolean;
  readonly before?: StateFile;
  readonly after?: StateFile;
}

const LISTED = 50;

/** Sorts the planned changes of an apply that did not end well into those that the state records, and those at risk. */
export function assessRisk(apply: InterruptedApply): { atRisk: ResourceAtRisk[]; diagnostics: Diagnostic[] } {
  const { component, planned, journal, journalIsWhole } = apply;
  const [before, after] = [objectsIn(apply.before), objectsIn(apply.after)];
  const lastEvents = new Map(journal.map((event) => [event.address, event]));
  const recorded: string[] = [];
  const unrecorded: { address: string; event?: ResourceEvent }[] = [];

  for (const { address, actions, mode, deposed } of planned) {
    if (mode !== 'managed' || !actions.some((action) => ['create', 'update', 'delete'].includes(action))) continue;
    const stays = actions.some((action) => action !== 'delete');
    const event = lastEvents.get(address);
    // The state lists these objects before and after, perhaps unchanged, so there is nothing in them to forget.
    const harmless = deposed !== undefined || (event?.action === 'update' && event.step === 'finished');
    if (after.has(address) === stays && after.get(address) !== before.get(address)) recorded.push(address);
    else if (!harmless && (event || !journalIsWhole)) unrecorded.push({ address, event });
  }
  // An engine that ends in order records what a failed change left. One that was killed may not have.
  const endedInOrder = journalIsWhole && unrecorded.every(({ event }) => event?.step === 'failed');
  const atRisk = (endedInOrder ? [] : unrecorded).map(({ address, event }): ResourceAtRisk => {
    const step = event?.step === 'failed' ? 'started' : (event?.step ?? 'unknown');
    return { component, address, step, id: event?.id };
  });
  if (atRisk.length === 0 && journalIsWhole) return { atRisk, diagnostics: [] };

  const detail = [
    list('Recorded in the state:', recorded),
    list('At risk, since the state does not record the change:', atRisk.map(describe)),
    atRisk.length > 0
      ? 'Look for these in their provider. Adopt one that exists with an import block, or delete it, then run again.'
      : '',
  ];
  const summary = atRisk.length > 0 ? 'Resources at risk' : 'No resource is at risk';
  return {
    atRisk,
    diagnostics: [
      {
        severity: atRisk.length > 0 ? 'error' : 'warning',
        summary,
        detail: detail.filter(Boolean).join('\n'),
        component,
      },
    ],
  };
}

function describe({ address, step, id }: ResourceAtRisk): string {
  return `${address} (${step === 'unknown' ? 'may have started' : step}${id === undefined ? '' : `, id ${id}`})`;
}

function list(heading: string, items: readonly string[]): string {
  const rest = items.length > LISTED ? [`and ${items.length - LISTED} more`] : [];
  return items.length > 0 ? [heading, ...items.slice(0, LISTED), ...rest].join('\n  ') : '';
}

/** The attributes of each current object, as text, by the address that the engine gives it. */
function objectsIn(state: StateFile | undefined): Map<string, string> {
  return new Map(
    (state?.resources ?? [])
      .filter(({ mode }) => mode === 'managed')
      .flatMap(({ module, type, name, instances }) =>
        instances
          .filter(({ deposed }) => deposed === undefined)
          .map(({ index_key: key, attributes }) => {
            const index = key === undefined ? '' : `[${typeof key === 'string' ? quoteString(key) : key}]`;
            return [`${module ? `${module}.` : ''}${type}.${name}${index}`, JSON.stringify(attributes)] as const;
          }),
      ),
  );
}
