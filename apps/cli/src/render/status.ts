import type {
  ChangeCounts,
  ComponentProgress,
  ComponentStatus,
  ResourceEvent,
  RunEvent,
  RunStatus,
  DriftStatus,
} from '#contracts';
import { cyan, dim, duration, green, printable, red, yellow, time } from '#report';

const COLOURS: Record<RunStatus | ComponentStatus, (text: string) => string> = {
  queued: dim,
  waiting: dim,
  unchanged: dim,
  planning: cyan,
  applying: cyan,
  approved: cyan,
  planned: green,
  applied: green,
  awaiting_approval: yellow,
  deferred: yellow,
  skipped: yellow,
  discarded: yellow,
  cancelled: yellow,
  stale: red,
  failed: red,
};

const VERBS: Record<string, [doing: string, done: string]> = {
  create: ['creating', 'created'],
  read: ['reading', 'read'],
  update: ['updating', 'updated'],
  replace: ['replacing', 'replaced'],
  delete: ['destroying', 'destroyed'],
};

export function statusText(status: RunStatus | ComponentStatus): string {
  return COLOURS[status](status.replace('_', ' '));
}

export function statusWithReason(run: { status: RunStatus; reason: string | null; denied?: boolean }): string {
  const status =
    run.denied && run.status === 'awaiting_approval' ? red('awaiting an override') : statusText(run.status);
  return status + (run.reason ? `: ${printable(run.reason)}` : '');
}

/** The reason for a component's status, or else its change counts. */
export function componentNote({ reason, counts }: Pick<ComponentProgress, 'reason' | 'counts'>): string {
  return reason ? printable(reason) : counts ? countsInBrief(counts) : '';
}

export function actionInFlight(address: string, action: string): string {
  return printable(`${VERBS[action]?.[0] ?? action} ${address}`);
}

/** An event as a line of a log. Empty for an event that is not worth showing. */
export function eventLines(deployment: string, event: RunEvent): string[] {
  const text = eventText(event);
  return text === undefined ? [] : [`${dim(`[${printable(deployment)}]`)} ${text}`];
}

function eventText(event: RunEvent): string | undefined {
  switch (event.type) {
    case 'plan':
      return undefined;
    case 'run':
      return (event.round > 1 ? `round ${event.round} ` : '') + statusWithReason(event);
    case 'component': {
      if (event.gone || (event.status === 'waiting' && !event.reason)) return undefined;
      const note = componentNote(event);
      return `${printable(event.component)}: ${statusText(event.status)}${note && ` (${note})`}`;
    }
    case 'resource':
      return `${printable(event.component)}: ${resourceText(event)}`;
  }
}

function resourceText({ address, action, step, id, seconds }: ResourceEvent): string {
  if (step === 'started') return actionInFlight(address, action);
  const after = seconds === undefined ? '' : ` after ${duration(seconds)}`;
  if (step === 'failed') return `${actionInFlight(address, action)} ${red('failed')}${after}`;
  return printable(`${VERBS[action]?.[1] ?? action} ${address}${after}${id ? ` [id=${id}]` : ''}`);
}

function countsInBrief({ add, change, remove, import: imports, move, forget }: ChangeCounts): string {
  const parts = [
    add && green(`+${add}`),
    change && yellow(`~${change}`),
    remove && red(`-${remove}`),
    imports && `${imports} to import`,
    move && `${move} to move`,
    forget && `${forget} to forget`,
  ];
  return parts.filter(Boolean).join(' ');
}

const DRIFT_TEXTS: Record<DriftStatus['status'], string> = {
  none: 'no drift',
  drifted: 'drifted',
  resolved: 'applied since it drifted',
  failed: 'check failed',
};

export function driftText(drift: DriftStatus | null): string {
  return drift ? `${DRIFT_TEXTS[drift.status]} (${time(drift.checkedAt)})` : 'not checked';
}
