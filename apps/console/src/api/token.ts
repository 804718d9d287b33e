import { ProblemError } from '#contracts';
import { currentLogin, isRemembered, type Login, signIn } from './login.js';

const RENEWAL_LOCK = 'stackd.login';

/** The bearer token of the current login, renewed if it is about to expire. */
export async function currentToken(): Promise<string> {
  const login = requireLogin();
  // A refresh token may be good for one use, so calls and tabs take turns.
  return isDue(login) ? navigator.locks.request(RENEWAL_LOCK, renewedToken) : login.token;
}

async function renewedToken(): Promise<string> {
  const login = requireLogin();
  if (!login.refresh || !isDue(login)) return login.token;
  const renewed = await (await import('./oidc.js')).renew(login.refresh);
  // Whoever signed out meanwhile stays signed out.
  requireLogin();
  signIn(renewed, { remember: isRemembered() });
  return renewed.token;
}

function isDue({ refresh }: Login): boolean {
  return refresh !== undefined && refresh.before < Date.now();
}

function requireLogin(): Login {
  const login = currentLogin();
  if (!login) throw new ProblemError('unauthenticated', 'You have signed out.');
  return login;
}

