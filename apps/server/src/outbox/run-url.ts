/** A run's page in the console. */
export function runUrl(serverUrl: string, runId: string): string {
  return `${serverUrl}/runs/${runId}`;
}
