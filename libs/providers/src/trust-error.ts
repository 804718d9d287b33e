import type { Diagnostic } from '#contracts';

/** Providers that may not run, or cannot be installed. Each diagnostic says how to fix one. */
export class ProviderTrustError extends Error {
  constructor(readonly diagnostics: Diagnostic[]) {
    super(diagnostics.map(({ summary, detail }) => `${summary}: ${detail}`).join('\n'));
  }
}

export function refusal(summary: string, detail: string, range?: Diagnostic['range']): ProviderTrustError {
  return new ProviderTrustError([{ severity: 'error', summary, detail, ...(range && { range }) }]);
}

/** Works on all the providers at once, and reports every one that fails. */
export async function forEachProvider<Item extends { source: string }, Result>(
  items: readonly Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const outcomes = await Promise.allSettled(items.map(work));
  const diagnostics = outcomes.flatMap((outcome, index): Diagnostic[] => {
    if (outcome.status === 'fulfilled') return [];
    const error = outcome.reason as Error;
    if (error instanceof ProviderTrustError) return error.diagnostics;
    return [{ severity: 'error', summary: `Cannot get provider ${items[index]?.source}`, detail: error.message }];
  });
  if (diagnostics.length > 0) throw new ProviderTrustError(diagnostics);
  return outcomes.filter((outcome) => outcome.status === 'fulfilled').map(({ value }) => value);
}
