import colors from 'picocolors';
import { z } from 'zod';
import { printableLines } from '#report';
import { Terminal } from '../../terminal/terminal.js';
import { findLocalDaemon } from '../discovery.js';
import { DOCTOR } from '../settings/catalogue.js';
import { readSettings } from '../settings/read.js';
import type { Flags } from '../settings/setting.js';
import type { CheckResult } from './check.js';
import {
  checkDatabase,
  checkEngines,
  checkMirror,
  checkOpa,
  checkQueue,
  checkNetwork,
  checkSandbox,
} from './local-checks.js';
import { checkServer } from './server-checks.js';

const Token = z.string().regex(/^[!-~]+$/, 'must be printable ASCII without spaces');

const DoctorSettings = z
  .object({
    serverUrl: z.string().regex(/^https?:\/\/[^@]+$/, 'must be an http:// or https:// URL with no user name'),
    engines: z.array(z.string()),
    opa: z.string(),
    sandbox: z.enum(['on', 'off']),
    sandboxNetwork: z.enum(['isolated', 'host']),
    sandboxPaths: z.array(z.string()),
    providerMirror: z.string(),
    databaseUrl: z.url({ protocol: /^postgres(ql)?$/, error: 'must be a postgres:// URL' }),
    queueUrl: z.string(),
    workerToken: z.string(),
    token: Token,
    adminToken: Token,
  })
  .partial();

const { green, red, dim } = colors.createColors(true);
const PAINT = { ok: green, failed: red, skipped: dim };

export async function runDoctor(flags: Flags): Promise<void> {
  const defaults = { serverUrl: process.env.STACKD_URL?.trim() || undefined };
  const settings = readSettings(DoctorSettings, DOCTOR, { flags, defaults });
  const server = settings.serverUrl
    ? { url: settings.serverUrl, token: settings.token ?? settings.adminToken }
    : await findLocalDaemon();
  const isWorker = settings.workerToken !== undefined && settings.databaseUrl === undefined;
  const findings = await Promise.all([
    checkDatabase(settings.databaseUrl),
    checkQueue(settings.queueUrl),
    checkEngines(settings.engines, isWorker),
    checkOpa(settings.opa),
    checkSandbox(settings, isWorker).then(async (sandbox) => [
      sandbox,
      await checkNetwork(settings, sandbox, isWorker),
    ]),
    checkMirror(settings.providerMirror),
    checkServer(server?.url, server?.token),
  ]).then((each) => each.flat());
  new Terminal(process, flags.json === true).report({ findings }, findings.flatMap(render));
  if (findings.some(({ status }) => status === 'failed')) process.exitCode = 1;
}

function render({ check, status, detail, advice }: CheckResult): string[] {
  const line = `${PAINT[status](status.padEnd(7))}  ${check.padEnd(8)}  ${printableLines(detail).join(' ')}`;
  return advice ? [line, `${' '.repeat(19)}${advice}`] : [line];
}
