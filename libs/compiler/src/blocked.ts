import type { Diagnostic } from '#contracts';
import type { Span } from '#hcl';
import { diagnosticAt } from '#stacks';

export type Obstacle =
  | { readonly kind: 'waiting' }
  | { readonly kind: 'deferred'; readonly reason: string }
  /** Something else failed, and has its own diagnostics. */
  | { readonly kind: 'skipped'; readonly reason: string }
  | { readonly kind: 'failed'; readonly diagnostics: readonly Diagnostic[] };

/** Suspends work that lacks a fact. It is not an `Error`: large stacks throw thousands, and need no stack traces. */
export class Blocked {
  constructor(readonly obstacle: Obstacle) {}

  static at(span: Span, summary: string, detail: string): Blocked {
    return new Blocked({ kind: 'failed', diagnostics: [diagnosticAt(span, summary, detail)] });
  }
}

export function attempt<Result>(work: () => Result): Result | Blocked {
  try {
    return work();
  } catch (thrown) {
    if (thrown instanceof Blocked) return thrown;
    throw thrown;
  }
}

const SEVERITY: Record<Obstacle['kind'], number> = { waiting: 0, deferred: 1, skipped: 2, failed: 3 };

/** Like `map`, but goes on past a blocked item, so that everything that is missing is asked for in one pass. */
export function mapAll<Item, Result>(items: Iterable<Item>, work: (item: Item) => Result): Result[] {
  const results: Result[] = [];
  let mostSevere: Blocked | undefined;
  for (const item of items) {
    const result = attempt(() => work(item));
    if (!(result instanceof Blocked)) results.push(result);
    else if (!mostSevere || SEVERITY[result.obstacle.kind] > SEVERITY[mostSevere.obstacle.kind]) mostSevere = result;
  }
  if (mostSevere) throw mostSevere;
  return results;
}
