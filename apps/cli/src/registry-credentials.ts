import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { SourceCredentials } from '#sources';
import { CommandError } from './failure.js';

const StoredLogins = z.object({ credentials: z.record(z.string(), z.object({ token: z.string().optional() })) });

/** The user's credentials by host: those of `terraform login`, under `TF_TOKEN_` variables, under those of `file`. */
export function registryCredentials(env: NodeJS.ProcessEnv, file: string | undefined): SourceCredentials {
  const loginFile = env['HOME'] && path.join(env['HOME'], '.terraform.d', 'credentials.tfrc.json');
  const logins = loginFile && existsSync(loginFile) ? read(loginFile, StoredLogins.partial()).credentials : undefined;
  const tokens = [
    ...Object.entries(logins ?? {}).map(([host, { token }]) => ({ host, token })),
    ...Object.entries(env)
      .filter(([name]) => name.startsWith('TF_TOKEN_'))
      .map(([name, token]) => ({ host: name.slice('TF_TOKEN_'.length).replace(/__?/g, dashOrDot), token })),
  ];
  return {
    ...Object.fromEntries(tokens.flatMap(({ host, token }) => (token ? [[host.toLowerCase(), { token }]] : []))),
    ...(file && read(file, SourceCredentials)),
  };
}

function dashOrDot(underscores: string): string {
  return underscores === '__' ? '-' : '.';
}

function read<Shape>(file: string, schema: z.ZodType<Shape>): Shape {
  try {
    return schema.parse(JSON.parse(readFileSync(file, 'utf8').trim()));
  } catch (error) {
    // The parser's own message quotes the text.
    const reason = (error as NodeJS.ErrnoException).code ?? 'It is not valid JSON';
    const detail = error instanceof z.ZodError ? z.prettifyError(error) : `${reason}.`;
    throw new CommandError(`Cannot read the credentials in ${file}`, detail);
  }
}
