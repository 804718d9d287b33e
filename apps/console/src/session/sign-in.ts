import { navigate } from 'wouter/use-browser-location';
import { bareToken } from '#contracts';
import { connect } from '../api/client.js';
import { signIn, type Login } from '../api/login.js';

export async function signInWithToken(pasted: string, remember: boolean): Promise<void> {
  const token = bareToken(pasted);
  if (!/^[ -~]+$/.test(token)) throw new Error('That is no token: a token has only ASCII letters, digits and signs.');
  await verifyAndSignIn({ token }, remember);
}

export function isOidcCallback(): boolean {
  return location.pathname === '/sign-in' && new URLSearchParams(location.search).has('state');
}

/** Completes an OIDC login, and goes back to the page where it began. */
export async function signInFromCallback(): Promise<void> {
  const answer = new URL(location.href);
  const { takeAttempt, finishLogin } = await import('../api/oidc.js');
  const attempt = takeAttempt();
  navigate(attempt?.returnTo ?? '/', { replace: true });
  if (!attempt) throw new Error('This login was begun in another tab, or has been used. Sign in again.');
  await verifyAndSignIn(await finishLogin(attempt, answer), attempt.remember);
}

async function verifyAndSignIn(login: Login, remember: boolean): Promise<void> {
  await connect({ token: login.token }).access.me();
  signIn(login, { remember });
}
