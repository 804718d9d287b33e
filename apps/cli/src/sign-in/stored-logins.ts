import { mkdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import { z } from 'zod';
import { readIfPresent, replacePrivateFile } from '../daemon/system/files.js';
import { CommandError } from '../failure.js';

const Login = z.object({
  token: z.string(),
  /** What gets a new ID token when this one has expired. */
  refresh: z.object({ issuer: z.string(), clientId: z.string(), token: z.string() }).optional(),
});
export type Login = z.infer<typeof Login>;

/** What `stackd login` keeps: a file for each server, which only its owner can read. */
export class StoredLogin {
  readonly file: string;

  constructor(
    env: NodeJS.ProcessEnv,
    readonly url: string,
  ) {
    const folder = path.join(env['XDG_CONFIG_HOME'] || path.join(homedir(), '.config'), 'stackd', 'logins');
    this.file = path.join(folder, `${encodeURIComponent(new URL(url).href.replace(/\/+$/, ''))}.json`);
  }

  async read(): Promise<Login | undefined> {
    const text = await readIfPresent(this.file);
    try {
      return text === undefined ? undefined : Login.parse(JSON.parse(text));
    } catch {
      throw new CommandError(`${this.file} is damaged`, 'Run "stackd login" again.');
    }
  }

  async write(login: Login): Promise<void> {
    await mkdir(path.dirname(this.file), { recursive: true, mode: 0o700 });
    await replacePrivateFile(this.file, JSON.stringify(login));
  }
}
