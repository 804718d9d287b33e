import { z } from 'zod';

const KEY = 'stackd.login';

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

/** A login that is not remembered is kept only in this tab's session storage. */
export function signIn(login: Login, { remember }: { remember: boolean }): void {
  whySignedOut = undefined;
  sessionStorage.removeItem(KEY);
  (remember ? localStorage : sessionStorage).setItem(KEY, JSON.stringify(login));
  notifyListeners();
}

/** A different login that other tabs share stays theirs, and this tab does not fall back on it. */
export function signOut(reason?: string): void {
  whySignedOut = reason;
  const [own, shared] = [sessionStorage.getItem(KEY), localStorage.getItem(KEY)];
  if (own !== null && shared !== null && own !== shared) sessionStorage.setItem(KEY, '');
  else for (const storage of [sessionStorage, localStorage]) storage.removeItem(KEY);
  notifyListeners();
}

/** Undefined unless the server ended the login. */
export function signOutReason(): string | undefined {
  return whySignedOut;
}

export function onLoginChange(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Whether the login outlasts this tab. */
export function isRemembered(): boolean {
  return sessionStorage.getItem(KEY) === null;
}

function notifyListeners(): void {
  for (const listener of listeners) listener();
}

// Another tab signed in or out.
addEventListener('storage', notifyListeners);
