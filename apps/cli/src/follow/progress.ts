import type { ComponentProgress, RunEvent, RunStatus, RunSummary } from '#contracts';

export interface ComponentActivity extends ComponentProgress {
  /** When it entered its status, in milliseconds. */
  since: number;
  until?: number;
  /** The action on each resource that is started and not finished, by address. */
  inFlight: Map<string, string>;
}

/** A run's current state, built from its events. */
export class RunProgress {
  readonly deployment: string;
  readonly components = new Map<string, ComponentActivity>();
  /** The components whose jobs waited for a worker when that was last asked. */
  queued: ReadonlySet<string | null> = new Set();
  status: RunStatus;
  round: number;
  reason: string | null;

  constructor(
    { deployment, status, rounds, reason }: RunSummary,
    readonly since: number,
  ) {
    this.deployment = deployment;
    this.status = status;
    this.round = rounds;
    this.reason = reason;
  }

  record(event: RunEvent, now: number): void {
    if (event.type === 'run') {
      if (event.round !== this.round && this.round > 0) this.components.clear();
      ({ status: this.status, round: this.round, reason: this.reason } = event);
    } else if (event.type === 'component') {
      if (event.gone) this.components.delete(event.component);
      else this.#recordComponent(event, now);
    } else if (event.type === 'resource') {
      const inFlight = this.components.get(event.component)?.inFlight;
      if (event.step === 'started') inFlight?.set(event.address, event.action);
      else inFlight?.delete(event.address);
    }
  }

  #recordComponent(progress: ComponentProgress, now: number): void {
    const before = this.components.get(progress.component);
    if (before?.status === progress.status) {
      Object.assign(before, { reason: undefined }, progress);
      return;
    }
    const timing = before && isBusy(before) ? { since: before.since, until: now } : { since: now };
    this.components.set(progress.component, {
      ...progress,
      ...(isBusy(progress) ? { since: now } : timing),
      inFlight: new Map(),
    });
  }
}

export function isBusy({ status }: { status: string }): boolean {
  return status === 'planning' || status === 'applying';
}
