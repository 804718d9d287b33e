import { MutationCache, QueryCache, QueryClient } from '@tanstack/react-query';
import { isProblem } from '#contracts';
import { currentLogin, onLoginChange, signOut } from './login.js';

/** How often a page that is in view asks for news. */
export const POLL_MS = 5000;

// The client has retried already. A server on this machine answers even when the browser is offline.
const ASK_ONCE = { retry: false, networkMode: 'always' } as const;

export const cache: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: signOutIfRefused }),
  mutationCache: new MutationCache({ onError: signOutIfRefused, onSettled: () => void cache.invalidateQueries() }),
  defaultOptions: {
    queries: { ...ASK_ONCE, refetchInterval: ({ state }) => (isProblem(state.error, 'forbidden') ? false : POLL_MS) },
    mutations: ASK_ONCE,
  },
});

/** For what is not polled, because it never changes or because something else tells when it does. */
export const UNTIL_LOADED = {
  refetchOnWindowFocus: false,
  refetchInterval: ({ state }: { state: { error: Error | null } }): number | false =>
    state.error && !isProblem(state.error, 'forbidden', 'not_found', 'configuration_removed', 'unknown_deployment')
      ? POLL_MS
      : false,
} as const;

onLoginChange(() => {
  if (!currentLogin()) cache.clear();
});

function signOutIfRefused(error: Error): void {
  if (currentLogin() && isProblem(error, 'unauthenticated')) signOut(error.message);
}
