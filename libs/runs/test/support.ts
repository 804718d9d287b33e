import type { Hold } from '#contracts';
import type { AdmissionFacts, RunFacts } from '../src/facts.js';

export const HOLD: Hold = { since: '', runId: 'run-0', atRisk: [], mayBeRunning: ['component.app'], importBlocks: '' };
export const LOCK = { reason: 'A freeze.', lockedBy: 'token:ops', lockedAt: '' };
export const CLEAR: AdmissionFacts = { earlier: [] };

type Overrides = Partial<Omit<RunFacts, 'stack' | 'deployment' | 'configuration'>> & {
  [Part in 'stack' | 'deployment' | 'configuration']?: Partial<RunFacts[Part]>;
};

/** An apply that somebody asked for, in its first round, with nothing in its way. */
export function runWith({ stack, deployment, configuration, ...rest }: Overrides = {}): RunFacts {
  return {
    id: 'run-5',
    kind: 'apply',
    origin: 'request',
    author: 'author',
    autoApprove: false,
    destroy: false,
    speculative: false,
    standsAside: false,
    status: 'planning',
    round: 1,
    reason: null,
    stop: null,
    isStale: false,
    denied: false,
    wasAtRisk: [],
    ...rest,
    configuration: { id: 'config-1', author: 'uploader', speculative: false, ...configuration },
    stack: { name: 'shop', separateApprover: false, ...stack },
    deployment: {
      name: 'prod',
      lock: null,
      activeRunId: null,
      configurationId: 'config-1',
      restored: false,
      ...deployment,
    },
  };
}
