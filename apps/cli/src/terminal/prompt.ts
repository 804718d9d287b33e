import { createInterface } from 'node:readline';
import { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Host, Input, Output } from './terminal.js';

const TYPE_AHEAD_MS = 30;

/** The answer, or undefined if the question was dismissed or input ended. */
export async function ask(
  host: Host,
  output: Output,
  question: string,
  dismissed: AbortSignal,
): Promise<string | undefined> {
  await dropTypeAhead(host.stdin);
  const reader = createInterface({ input: host.stdin, output, prompt: question, signal: dismissed });
  // While a line is edited, Ctrl-C is a key and raises no signal.
  reader.on('SIGINT', () => host.emit('SIGINT'));
  reader.prompt();
  const answer = await new Promise<string | undefined>((resolve) =>
    reader.once('line', resolve).once('close', resolve),
  );
  reader.close();
  if (answer === undefined) output.write('\n');
  return answer;
}

/** The lines typed or pasted, which are not shown. Empty if the user cancelled. */
export async function askHidden({ stdin, stderr }: Host, question: string): Promise<string[]> {
  const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() });
  const reader = createInterface({ input: stdin, output: nowhere, terminal: true, historySize: 0 });
  stderr.write(question);
  const lines: string[] = [];
  reader.on('line', (line) => lines.push(line));
  // The rest of a paste must be read here, or the shell would get it.
  reader.once('line', () => setTimeout(() => reader.close(), TYPE_AHEAD_MS));
  await new Promise((resolve) => reader.once('close', resolve));
  stderr.write('\n');
  return lines.length > 0 && reader.line ? [...lines, reader.line] : lines;
}

/** Keys pressed before a plan was shown must not approve it. */
async function dropTypeAhead(input: Input): Promise<void> {
  input.setRawMode?.(true);
  input.resume();
  await sleep(TYPE_AHEAD_MS);
}
