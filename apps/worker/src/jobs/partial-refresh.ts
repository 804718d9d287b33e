import type { Diagnostic } from '#contracts';
import { isDeferral, isRefusedMove, lacksResources, targetsOfState } from '#engine';
import type { State } from '#tfstate';
import { attempt, type Plannable } from './deferral.js';
import type { PreparedJob } from './job.js';

const ONLY_RESOURCES: Diagnostic = {
  severity: 'warning',
  summary: 'Only the resources were refreshed',
  detail:
    "The module reads resources that have not been created yet, so the component's outputs stay as they are until it is applied.",
};

/**
 * Refreshes all of a component or, if it is only partly applied, the resources that it has. The engines evaluate every
 * `count` and output in a refresh, which fails where one reads a resource that is still to be created.
 */
export async function planRefresh(job: PreparedJob, stored: State | undefined): Promise<Plannable> {
  const whole = await attempt(job, 'refresh-only', {}, mayLackResource);
  if ('found' in whole) return whole;

  const { written } = whole.failure;
  const targets = targetsOfState(stored);
  if (written && lacksResources(written.planned) && targets.length > 0) {
    job.transcript.note('\nThe module cannot be evaluated whole. Refreshing the resources that it has.\n');
    const isExpected = (error: Diagnostic): boolean => mayLackResource(error) || isRefusedMove(error);
    const part = await attempt(job, 'refresh-only', { targets }, isExpected);
    if ('found' in part) {
      job.transcript.add(ONLY_RESOURCES);
      // Only the first plan computed the sensitive outputs.
      const secrets = [...written.secrets, ...part.found.secrets];
      return { found: { ...part.found, secrets }, lacksOutputs: true };
    }
  }
  for (const error of whole.errors) job.transcript.add(error);
  throw whole.failure;
}

function mayLackResource(error: Diagnostic): boolean {
  return isDeferral(error) || error.summary === 'Invalid index';
}
