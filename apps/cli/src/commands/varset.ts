import { isUtf8 } from 'node:buffer';
import { SetVariable, type VariableCategory, type VariableSet } from '#contracts';
import { connect } from '../connect.js';
import { CommandError } from '../failure.js';
import { printable } from '../render/printable.js';
import { table } from '../render/text.js';
import { collect } from '../target.js';
import { askHidden } from '../terminal/prompt.js';
import type { Input, Terminal } from '../terminal/terminal.js';

interface VariableOptions {
  set: string;
  key: string;
  category: VariableCategory;
}

const MAX_VALUE_BYTES = SetVariable.shape.value.maxLength ?? Infinity;

export async function listSets(terminal: Terminal): Promise<void> {
  const sets = await collect((await connect(terminal)).variableSets());
  const keysOf = ({ variables }: VariableSet): string =>
    variables.map(({ key, category }) => (category === 'env' ? `${key} (env)` : key)).join(', ');
  const rows = sets.map((set) => [set.name, set.id, keysOf(set)]);
  terminal.report(sets, table(['NAME', 'ID', 'KEYS'], rows, 'There are no variable sets.'));
}

export async function createSet(terminal: Terminal, { name, id }: { name: string; id?: string }): Promise<void> {
  const set = await (await connect(terminal)).createVariableSet({ name, id });
  terminal.report(set, [printable(`Created variable set ${set.name} with the id ${set.id}.`)]);
}

export async function deleteSet(terminal: Terminal, { set }: { set: string }): Promise<void> {
  await (await connect(terminal)).deleteVariableSet(set);
  terminal.report({ set }, [printable(`Deleted variable set ${set}.`)]);
}

export async function setVariable(
  terminal: Terminal,
  { set, key, category, hcl }: VariableOptions & { hcl?: boolean },
): Promise<void> {
  const client = await connect(terminal);
  const { stdin } = terminal.host;
  const value = stdin.isTTY ? await typedValue(terminal, key) : await pipedValue(stdin);
  await client.setVariable({ set, key, category }, { value, hcl });
  terminal.report({ set, key, category }, [printable(`Set ${key} in ${set}.`)]);
}

export async function unsetVariable(terminal: Terminal, { set, key, category }: VariableOptions): Promise<void> {
  await (await connect(terminal)).unsetVariable({ set, key, category });
  terminal.report({ set, key, category }, [printable(`Removed ${key} from ${set}.`)]);
}

async function typedValue({ host }: Terminal, key: string): Promise<string> {
  const [value, ...more] = await askHidden(host, `Value of ${printable(key)} (hidden): `);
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
  // The line break after a single line is `echo`'s. That at the end of a file, such as a PEM key, is the value's own.
  return /^([^\r\n]*)\r?\n$/.exec(text)?.[1] ?? text;
}
