import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { stripVTControlCharacters } from 'node:util';
import { TransientError } from '#network';
import { tooLarge } from '../archive/limits.js';
import type { GitRemote } from './git-remote.js';

const INHERITED = ['PATH', 'GIT_SSL_CAINFO', 'SSL_CERT_FILE'];
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;
const MAX_ERROR_CHARACTERS = 2000;

/** How git, curl and ssh say that a host is down or busy. Git's exit status does not tell. */
const TRANSIENT_FAILURES = [
  /(returned error:|HTTP|HTTP code|tunnel failed, response) (408|429|50[02-4])\b/,
  /Connection (reset|refused|timed out|closed by)|Operation timed out|Failed to connect|No route to host/,
  /Empty reply from server|(Recv|Send) failure|transfer closed|early EOF|unexpected disconnect|RPC failed; curl/,
  /non-properly terminated|SSL_ERROR_SYSCALL|Proxy CONNECT aborted/,
];

/** Git ran to its end, with a status other than 0. */
export class GitFailure extends Error {
  constructor(
    message: string,
    readonly exitCode: number | null,
    readonly output: string,
  ) {
    super(message);
  }
}

/** Runs git with none of the machine's configuration, and gives what it printed. */
export async function runGit(
  args: readonly string[],
  { folder, remote, signal }: { folder: string; remote: GitRemote; signal: AbortSignal },
): Promise<string> {
  const timedOut = new TransientError(`${remote.location} could not be fetched within the time limit.`);
  if (signal.aborted) throw timedOut;

  // In a group of its own, so that its transport helpers end with it and none can prompt on a terminal.
  const git = spawn('git', args, {
    cwd: folder,
    env: environmentFor(remote),
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
  });
  let stopped: Error | undefined;
  const stop = (reason: Error): void => {
    const running = git.exitCode === null && git.signalCode === null;
    if (!stopped && running && git.pid !== undefined) process.kill(-git.pid, 'SIGKILL');
    stopped ??= reason;
    git.stdout.destroy();
    git.stderr.destroy();
  };
  const onAbort = (): void => stop(timedOut);
  signal.addEventListener('abort', onAbort);

  const output: Buffer[] = [];
  let outputBytes = 0;
  let errors = '';
  git.stdout.on('data', (chunk: Buffer) => {
    output.push(chunk);
    if ((outputBytes += chunk.length) > MAX_OUTPUT_BYTES) stop(tooLarge('files'));
  });
  git.stderr.setEncoding('utf8').on('data', (text: string) => {
    if (errors.length < MAX_OUTPUT_BYTES) errors += text;
  });

  await once(git, 'close')
    .catch((error: Error) => {
      throw new Error(`The server cannot run git (${error.message}). Ask the operator to install it.`);
    })
    .finally(() => signal.removeEventListener('abort', onAbort));
  if (stopped) throw stopped;
  const printed = Buffer.concat(output).toString();
  if (git.exitCode === 0) return printed;
  const message = `Git failed for ${remote.location}: ${explain(errors, remote)}`;
  if (TRANSIENT_FAILURES.some((pattern) => pattern.test(message))) throw new TransientError(message);
  throw new GitFailure(message, git.exitCode, printed);
}

function environmentFor({ environment, authorization, resolve, proxy }: GitRemote): NodeJS.ProcessEnv {
  const config = Object.entries({
    'core.hooksPath': '/dev/null',
    'gc.auto': '0',
    'maintenance.auto': 'false',
    // Git would send the header below on to wherever it was redirected.
    'http.followRedirects': 'false',
    ...(resolve && { 'http.curloptResolve': resolve }),
    ...(proxy && { 'http.proxy': proxy }),
    ...(authorization && { 'http.extraHeader': `Authorization: ${authorization}` }),
  });
  return {
    ...Object.fromEntries(INHERITED.map((name) => [name, process.env[name]])),
    ...environment,
    LC_ALL: 'C',
    GIT_TERMINAL_PROMPT: '0',
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_CONFIG_COUNT: String(config.length),
    ...Object.fromEntries(config.map(([key], index) => [`GIT_CONFIG_KEY_${index}`, key])),
    ...Object.fromEntries(config.map(([, value], index) => [`GIT_CONFIG_VALUE_${index}`, value])),
  };
}

/** Git relays what the host says, and a host may repeat the credentials that it was sent. */
function explain(errors: string, { authorization }: GitRemote): string {
  if (errors.includes('terminal prompts disabled')) return 'the host wants credentials, or refused those it was given.';
  let text = stripVTControlCharacters(errors);
  if (authorization) {
    const encoded = authorization.slice('Basic '.length);
    const [user = '', password] = Buffer.from(encoded, 'base64').toString().split(/:(.*)/s);
    text = text.replaceAll(encoded, '(redacted)').replaceAll(password || user, '(redacted)');
  }
  return text
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
    .slice(0, MAX_ERROR_CHARACTERS);
}
