import type { Deployment } from '../database/generated/client.js';

/** The one that knows every component of the state: an apply that failed halfway may have added some. */
export function newestConfiguration({ attemptedConfigurationId, configurationId }: Deployment): string | null {
  return attemptedConfigurationId ?? configurationId;
}
