import { type OverridePolicy, Policy, PolicySummary, type SetPolicy } from '../policy.js';
import { RunSummary } from '../run.js';
import type { Api } from './api.js';

export class PoliciesClient {
  constructor(private readonly api: Api) {}

  /** Those that cover a stack which the caller may read. */
  list(): AsyncIterable<PolicySummary> {
    return this.api.pages(PolicySummary, { path: ['policies'] });
  }

  get(name: string): Promise<Policy> {
    return this.api.json(Policy, { path: ['policies', name] });
  }

  set(name: string, json: SetPolicy): Promise<Policy> {
    return this.api.json(Policy, { method: 'PUT', path: ['policies', name], json });
  }

  async delete(name: string): Promise<void> {
    await this.api.text({ method: 'DELETE', path: ['policies', name] });
  }

  override(runId: string, json: OverridePolicy): Promise<RunSummary> {
    return this.api.json(RunSummary, { method: 'POST', path: ['runs', runId, 'override'], json });
  }
}
