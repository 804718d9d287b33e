import { z } from 'zod';
import { Name } from '#contracts';
import { NetworkRules } from '#network';
import { SourceSettings } from '#sources';
import { injectionToken } from './injection-token.js';
import { SignInSettings } from './sign-in-settings.js';

const Token = z.string().regex(/^[!-~]+$/, 'must be printable ASCII without spaces');
const Count = z.coerce.number().int().positive();
/** A worker's timer holds no more than 2^31 milliseconds, and would end the job at once. */
const TimeLimit = Count.max(24 * 86_400, 'must be at most 2073600, which is 24 days');

export const ServerSettings = z.object({
  databaseUrl: z.url({ protocol: /^postgres(ql)?$/, error: 'must be a postgres:// URL' }),
  queueUrl: z.url({ protocol: /^(rediss?|postgres(ql)?)$/, error: 'must be a redis://, rediss:// or postgres:// URL' }),
  host: z.string().min(1).default('127.0.0.1'),
  /** 0 takes any free port. */
  port: z.coerce.number().int().min(0).max(65_535),
  /** The issuer of identity tokens. By default, the URL that the server listens on. */
  publicUrl: z
    .url({ protocol: /^https?$/, error: 'must be an http:// or https:// URL' })
    .regex(/^[^?#@]*$/, 'must have no credentials, query or fragment')
    .overwrite((url) => url.replace(/\/+$/, ''))
    .optional(),
  /** The master key, which wraps the keys that seal stored data. During a rotation, others follow it after commas. */
  encryptionKey: z
    .string()
    .trim()
    .regex(
      /^[A-Za-z0-9+/]{43}=(,[A-Za-z0-9+/]{43}=)*$/,
      'must be 32 bytes in base64, as from `openssl rand -base64 32`',
    ),
  /** Replaces the stored admin token. Without it, one is generated at the first start and shown once. */
  adminToken: Token.optional(),
  /** Good for every pool and operation. Without it, workers need tokens of their own. */
  workerToken: Token.optional(),
  signIn: SignInSettings.default({ issuers: [] }),
  requestsPerSecond: Count.default(200),
  stallSeconds: Count.max(86_400).default(60),
  organization: Name.default('default'),
  planTimeLimitSeconds: TimeLimit.default(900),
  applyTimeLimitSeconds: TimeLimit.default(3600),
  leaseSeconds: Count.default(30),
  logRetentionDays: Count.default(90),
  logLevel: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
  sources: SourceSettings.prefault({}),
  network: NetworkRules.prefault({}),
});
export type ServerSettings = z.input<typeof ServerSettings>;

/** The settings once checked, with their defaults. */
export type Settings = z.output<typeof ServerSettings>;
export const Settings = injectionToken<Settings>('Settings');
