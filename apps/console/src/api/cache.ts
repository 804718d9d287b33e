import { MutationCache, QueryCache, QueryClient } from '@tanstack/react-query';
import { isProblem } from '#contracts';
import { currentLogin, onLoginChange, signOut } from './login.js';
import { noteRead } from './outage.js';

/** The polling interval of a visible page. */
export const POLL_MS = 5000;

// The client has retried already. A server on this machine answers even when the browser is offline.
const NO_RETRY = { retry: false, networkMode: 'always' } as const;

export const cache: QueryClient = new QueryClient({
  queryCache: new QueryCache({
    onSuccess: () => noteRead(),
    onError(error) {
      noteRead(error);
      signOutIfRefused(error);
    },
  }),
  mutationCache: new MutationCache({ onError: signOutIfRefused, onSettled: () => void cache.invalidateQueries() }),
  defaultOptions: {
    queries: { ...NO_RETRY, refetchInterval: ({ state }) => (isProblem(state.error, 'forbidden') ? false : POLL_MS) },
    mutations: NO_RETRY,
  },
});

/** Polls only until the first success: for data that never changes, or that events invalidate. */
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
