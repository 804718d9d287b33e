import { EventEmitter } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { PassThrough } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import { expect, vi } from 'vitest';
import { temporaryDirectory } from '../../../../test/support/stack-files.js';
import { runCli } from '../../src/cli.js';

interface Surroundings {
  url?: string;
  terminal?: boolean;
  env?: Record<string, string>;
  input?: string | Buffer;
}

/** Starts a command line in this process, on streams that may pose as a terminal. */
export function launch(args: string[], { url, terminal = false, env, input }: Surroundings = {}) {
  const stream = () => Object.assign(new PassThrough(), { isTTY: terminal, columns: 120, rows: 30 });
  const host = Object.assign(new EventEmitter(), {
    stdin: stream(),
    stdout: stream(),
    stderr: stream(),
    env: { ...(url && { STACKD_URL: url, STACKD_TOKEN: 'secret' }), ...env },
  });
  const written = { stdout: '', stderr: '' };
  host.stdout.setEncoding('utf8').on('data', (text) => (written.stdout += text));
  host.stderr.setEncoding('utf8').on('data', (text) => (written.stderr += text));
  if (input !== undefined) host.stdin.end(input);
  const shown = () => stripVTControlCharacters(written.stdout + written.stderr);
  return {
    shown,
    sees: (text: string, times = 1) =>
      vi.waitFor(() => expect(shown().split(text).length, shown()).toBeGreaterThan(times), { timeout: 30_000 }),
    type: (keys: string) => host.stdin.write(keys),
    interrupt: () => host.emit('SIGINT'),
    done: runCli(args, host).then(async (status) => {
      await new Promise(setImmediate);
      return { status, ...written, json: () => JSON.parse(written.stdout) };
    }),
  };
}

export const stackd = (args: string[], surroundings?: Surroundings) => launch(args, surroundings).done;

export const ONE_COMPONENT = {
  'main.tfcomponent.hcl': 'component "net" {\n  source = "./net"\n}\n',
  'main.tfdeploy.hcl': 'deployment "dev" {\n  inputs = {}\n}\n',
  'net/main.tf': 'output "id" {\n  value = 1\n}\n',
};

export function folderWith(files: Record<string, string> = ONE_COMPONENT, name = 'shop') {
  const parent = temporaryDirectory();
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(parent, name, file)), { recursive: true });
    writeFileSync(path.join(parent, name, file), text);
  }
  return path.join(parent, name);
}
