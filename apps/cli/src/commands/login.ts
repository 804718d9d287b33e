import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { bareToken, describeGrant, StackdClient, type Me } from '#contracts';
import { indent, paragraphs, printable } from '#report';
import { checkedToken, connect, serverUrl } from '../connect.js';
import { CommandError } from '../failure.js';
import { loginByDeviceCode, loginInBrowser } from '../sign-in/oidc.js';
import { StoredLogin, type Login } from '../sign-in/stored-logins.js';
import { readSecret } from '../terminal/secret.js';
import type { Terminal } from '../terminal/terminal.js';

interface LoginOptions {
  url?: string;
  withToken?: boolean;
  device?: boolean;
  port?: number;
}

export async function login(terminal: Terminal, options: LoginOptions): Promise<void> {
  const { env } = terminal.host;
  const url = serverUrl(env, options.url);
  const obtained = await obtain(terminal, url, options);
  const me = await new StackdClient({ url, token: obtained.token }).access.me();
  const stored = new StoredLogin(env, url);
  await stored.write(obtained);

  const notes = [
    `The login is kept in ${stored.file}.`,
    ...(env['STACKD_URL']?.trim() === url ? [] : [`To use it: export STACKD_URL=${url}`]),
    ...(env['STACKD_TOKEN'] ? ['STACKD_TOKEN is set, and is used instead until you unset it.'] : []),
  ];
  terminal.report(me, paragraphs([describe(me), notes.map(printable)]));
}

export async function logout(terminal: Terminal, options: { url?: string }): Promise<void> {
  const { url, file } = new StoredLogin(terminal.host.env, serverUrl(terminal.host.env, options.url));
  const removed = existsSync(file);
  await rm(file, { force: true });
  terminal.report({ url, removed }, [
    printable(removed ? `Forgot the login to ${url}.` : `There is no login to ${url}.`),
  ]);
}

export async function whoami(terminal: Terminal): Promise<void> {
  const me = await (await connect(terminal)).access.me();
  terminal.report(me, describe(me));
}

async function obtain(terminal: Terminal, url: string, { withToken, device, port = 0 }: LoginOptions): Promise<Login> {
  const method = withToken ? null : (await new StackdClient({ url }).access.signInMethods()).login;
  if (method) return device ? loginByDeviceCode(terminal, method) : loginInBrowser(terminal, method, port);
  if (device) throw new CommandError('This server has no OIDC login', 'Leave out --device, and paste an API token.');
  return { token: checkedToken(bareToken(await readSecret(terminal, 'API token')), 'token') };
}

function describe({ actor, grants }: Me): string[] {
  return [`Signed in as ${actor}`, ...indent(grants.map(describeGrant), 2)].map(printable);
}
