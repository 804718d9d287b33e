import { ProblemError } from '#contracts';
import { currentLogin, isRemembered, type Login, signIn } from './login.js';

const RENEWAL_LOCK = 'stackd.login';

/** The bearer token of the current login, renewed if it is about to expire. */
export async function currentToken(): Promise<string> {
  const login = requireLogin();
  // A refresh token may be single-use, so renewal is serialised across calls and tabs.
  return isDue(login) ? navigator.locks.request(RENEWAL_LOCK, renewedToken) : login.token;
}

async function renewedToken(): Promise<string> {
  const login = requireLogin();
  if (!login.refresh || !isDue(login)) return login.token;
  const renewed = await (await import('./oidc.js')).renew(login.refresh);
  // Throws if the user signed out during the renewal.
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
