import { useMutation, useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import type { SignInMethods } from '#contracts';
import { UNTIL_LOADED } from '../api/cache.js';
import { connect } from '../api/client.js';
import logo from '../ui/logo.svg';
import { Notice } from '../ui/notice.js';
import { signInWithToken } from './sign-in.js';

export function SignInPage({ notice }: { notice: string | undefined }): ReactNode {
  const [token, setToken] = useState('');
  const [remember, setRemember] = useState(false);
  const methods = useQuery({
    queryKey: ['sign-in'],
    queryFn: () => connect({ token: undefined }).access.signInMethods(),
    ...UNTIL_LOADED,
  });
  const attempt = useMutation({
    mutationFn: async (method: SignInMethods['login']) =>
      method ? (await import('../api/oidc.js')).startLogin(method, remember) : signInWithToken(token, remember),
  });
  const login = methods.data?.login;
  const errorText = attempt.error?.message ?? methods.error?.message ?? notice;

  return (
    <main className="centered-page">
      <title>Sign in · stackd</title>
      <img src={logo} alt="" width={44} height={44} />
      <h1>Sign in to stackd</h1>
      <form
        className="card form"
        onSubmit={(event) => {
          event.preventDefault();
          attempt.mutate(null);
        }}
      >
        {errorText && <Notice tone="danger">{errorText}</Notice>}
        {login && (
          <>
            <button type="button" className="button primary" onClick={() => attempt.mutate(login)}>
              Continue with {new URL(login.issuer).host}
            </button>
            <p className="divider">or</p>
          </>
        )}
        <label className="field">
          API token
          <input
            type="password"
            autoComplete="off"
            autoFocus
            required
            value={token}
            onChange={({ target }) => setToken(target.value)}
          />
        </label>
        <button className={login ? 'button' : 'button primary'} disabled={attempt.isPending}>
          Sign in
        </button>
        <label className="check">
          <input type="checkbox" checked={remember} onChange={({ target }) => setRemember(target.checked)} />
          Stay signed in on this browser
        </label>
      </form>
      <p className="muted">
        An admin makes a token with <code>stackd token create</code>. For <code>stackd dev</code>, use the one in{' '}
        <code>daemon.json</code>, in its data directory.
      </p>
    </main>
  );
}
