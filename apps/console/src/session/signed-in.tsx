import { useQuery } from '@tanstack/react-query';
import { useEffect, useState, useSyncExternalStore, type ReactNode } from 'react';
import { POLL_MS } from '../api/cache.js';
import { api } from '../api/client.js';
import { currentLogin, onLoginChange, signOut, signOutReason } from '../api/login.js';
import { Failure, Loading } from '../ui/states.js';
import { MeContext } from './permissions.js';
import { SignInPage } from './sign-in-page.js';
import { isOidcCallback, signInFromCallback } from './sign-in.js';

const ROLES_POLL_MS = 60_000;

// Outside React, which may run an effect twice: the issuer's code is single-use.
const returning = isOidcCallback() ? signInFromCallback() : undefined;

/** Shows the sign-in page in place of any other, so that a shared link still leads where it should. */
export function SignedIn({ children }: { children: ReactNode }): ReactNode {
  const hasLogin = useSyncExternalStore(onLoginChange, () => currentLogin() !== undefined);
  const [isReturning, setReturning] = useState(returning !== undefined);
  const [failure, setFailure] = useState<string>();
  useEffect(() => {
    void returning?.catch((error: Error) => setFailure(error.message)).finally(() => setReturning(false));
    return onLoginChange(() => setFailure(undefined));
  }, []);

  if (isReturning) return <Loading />;
  return hasLogin ? <WithRoles>{children}</WithRoles> : <SignInPage notice={signOutReason() ?? failure} />;
}

function WithRoles({ children }: { children: ReactNode }): ReactNode {
  const me = useQuery({
    queryKey: ['me'],
    queryFn: () => api.access.me(),
    refetchInterval: ({ state }) => (state.status === 'success' ? ROLES_POLL_MS : POLL_MS),
  });
  if (me.data) return <MeContext value={me.data}>{children}</MeContext>;
  if (!me.error) return <Loading />;
  return (
    <main className="centered-page">
      <Failure error={me.error} retry={me.refetch} />
      <button className="button" onClick={() => signOut()}>
        Sign out
      </button>
    </main>
  );
}
