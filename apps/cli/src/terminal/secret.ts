import { isUtf8 } from 'node:buffer';
import { SetVariable } from '#contracts';
import { printable } from '#report';
import { CommandError } from '../failure.js';
import { askHidden } from './prompt.js';
import type { Input, Terminal } from './terminal.js';

const MAX_VALUE_BYTES = SetVariable.shape.value.maxLength ?? Infinity;

/** From a hidden prompt or from standard input, so that it is in no command line. */
export function readSecret(terminal: Terminal, label: string): Promise<string> {
  const { stdin } = terminal.host;
  return stdin.isTTY ? typedValue(terminal, label) : pipedValue(stdin);
}

async function typedValue({ host }: Terminal, label: string): Promise<string> {
  const [value, ...more] = await askHidden(host, `${printable(label)} (hidden): `);
  if (value === undefined) throw new CommandError('No value was entered', 'Nothing was changed.');
  if (more.length === 0) return value;
  throw new CommandError('The prompt takes one line', 'Nothing was changed. Give a longer value on standard input.');
}

async function pipedValue(stdin: Input): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MAX_VALUE_BYTES)
      throw new CommandError('The value is too long', `The limit is ${MAX_VALUE_BYTES} bytes.`);
  }
  const bytes = Buffer.concat(chunks);
  // A failed command before the pipe must not wipe a secret.
  if (size === 0) throw new CommandError('Standard input is empty', 'Pipe the value in; an empty line sets "".');
  if (!isUtf8(bytes)) throw new CommandError('The value is not UTF-8 text', 'Encode it first, such as with base64.');
  const text = new TextDecoder().decode(bytes);
  // Drops the line break that `echo` adds to a single line. A longer value, such as a PEM key, keeps its last one.
  return /^([^\r\n]*)\r?\n$/.exec(text)?.[1] ?? text;
}
