import type { Api } from './api.js';

/** Repositories that stacks follow, and outgoing webhooks. */
export class IntegrationsClient {
  constructor(protected readonly api: Api) {}
}
