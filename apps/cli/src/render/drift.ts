import type { DriftStatus } from '#contracts';
import { time } from '#report';

const FINDINGS: Record<DriftStatus['status'], string> = {
  none: 'no drift',
  drifted: 'drifted',
  resolved: 'applied since it drifted',
  failed: 'check failed',
};

export function driftText(drift: DriftStatus | null): string {
  return drift ? `${FINDINGS[drift.status]} (${time(drift.checkedAt)})` : 'not checked';
}
