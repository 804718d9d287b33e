import type { ComponentProgress, Diagnostic, ResourceAtRisk, UsedProvider } from '#contracts';
import type { Run } from '../database/generated/client.js';
import type { Sealer } from '../encryption/sealer.js';

/** What a run has to tell so far. */
export interface RunReport {
  components: ComponentProgress[];
  /** By the phase that found them, since each pass over a phase finds them all again. */
  diagnostics: Record<string, readonly Diagnostic[]>;
  /** The instances that earlier rounds brought up to date. */
  settled: string[];
  providers: UsedProvider[];
  atRisk: ResourceAtRisk[];
  /** The run's reason, if approval checks computed it from something that may hold a secret. */
  sensitiveReason?: string;
}

export function openReport(sealer: Sealer, { id, report }: Pick<Run, 'id' | 'report'>): RunReport {
  if (report) return sealer.openJson<RunReport>(`Run.report:${id}`, report);
  return { components: [], diagnostics: {}, settled: [], providers: [], atRisk: [] };
}

export function sealReport(sealer: Sealer, id: string, report: RunReport): Buffer<ArrayBuffer> {
  return sealer.sealJson(`Run.report:${id}`, report);
}
