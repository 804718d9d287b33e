import { z } from 'zod';
import type { EngineName } from '#contracts';
import type { AddressPolicy } from '#network';

const HostCredentials = z.strictObject({
  token: z.string().min(1).optional(),
  username: z.string().min(1).optional(),
  password: z.string().min(1).optional(),
  sshKeyFile: z.string().min(1).optional(),
});

/** By host name, with the port if the address has one. */
export const SourceCredentials = z.record(
  z
    .string()
    .toLowerCase()
    .regex(/^([\w.-]+|\[[\da-f:]+\])(:\d+)?$/, 'must be a host name, such as "github.com"'),
  HostCredentials.refine(
    ({ token, username, password, sshKeyFile }) =>
      password === undefined ? Boolean(token ?? sshKeyFile) : username !== undefined && token === undefined,
    'must have a token, a username and a password, or an sshKeyFile',
  ),
);
export type SourceCredentials = z.infer<typeof SourceCredentials>;

export const SourceSettings = z.strictObject({
  credentials: SourceCredentials.default({}),
  /** The host of a registry address that names none, in place of the engine's own. */
  defaultRegistry: z.string().min(1).optional(),
  /** Lets `git::file://` sources read repositories on the server's own disk. */
  allowLocalGit: z.boolean().default(false),
  /** For one source, from the first request to the last byte. */
  timeLimitSeconds: z.number().positive().max(86_400).default(300),
});
export type SourceSettings = z.infer<typeof SourceSettings>;

/** All that fetching a source takes. */
export interface SourceAccess extends SourceSettings {
  readonly addresses: AddressPolicy;
  /** Whose registry an address without a host means. By default OpenTofu's, which is open to every engine. */
  readonly engine?: EngineName;
}
