import { z } from 'zod';
import { ProblemError } from '#contracts';

const KEY = 'stackd.login';
const RENEW_AHEAD_MS = 60_000;

const Login = z.object({
  token: z.string(),
  refresh: z.object({ issuer: z.string(), clientId: z.string(), token: z.string(), before: z.number() }).optional(),
});
export type Login = z.infer<typeof Login>;

const listeners = new Set<() => void>();
let whySignedOut: string | undefined;

export function currentLogin(): Login | undefined {
  try {
    return Login.parse(JSON.parse(sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY) ?? ''));
  } catch {
    return undefined;
  }
}

/** A login that is not remembered is this tab's alone, and ends with it. */
export function signIn(login: Login, { remember }: { remember: boolean }): void {
  whySignedOut = undefined;
  (remember ? localStorage : sessionStorage).setItem(KEY, JSON.stringify(login));
  announce();
}

export function signOut(reason?: string): void {
  whySignedOut = reason;
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(KEY);
  announce();
}

/** Undefined unless the server ended the login. */
export function signOutReason(): string | undefined {
  return whySignedOut;
}

export function onLoginChange(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export async function currentToken(): Promise<string> {
  const login = requireLogin();
  // A refresh token may be good for one use, so calls and tabs take turns.
  return isDue(login) ? navigator.locks.request(KEY, renewedToken) : login.token;
}

async function renewedToken(): Promise<string> {
  const login = requireLogin();
  if (!login.refresh || !isDue(login)) return login.token;
  const renewed = await (await import('./oidc.js')).renew(login.refresh);
  // Whoever signed out meanwhile stays signed out.
  requireLogin();
  signIn(renewed, { remember: sessionStorage.getItem(KEY) === null });
  return renewed.token;
}

/** When to renew a token that is good for so long: a minute early, but not in the first half of its life. */
export function renewalTime(lifetimeMs: number): number {
  return Date.now() + Math.max(lifetimeMs / 2, lifetimeMs - RENEW_AHEAD_MS);
}

function isDue({ refresh }: Login): boolean {
  return refresh !== undefined && refresh.before < Date.now();
}

function requireLogin(): Login {
  const login = currentLogin();
  if (!login) throw new ProblemError('unauthenticated', 'You have signed out.');
  return login;
}

function announce(): void {
  for (const listener of listeners) listener();
}

// Another tab signed in or out.
addEventListener('storage', announce);
