import type { VariableCategory, VariableSet } from '#contracts';
import { printable, table } from '#report';
import { connect } from '../connect.js';
import { collect } from '../target.js';
import { readSecret } from '../terminal/secret.js';
import type { Terminal } from '../terminal/terminal.js';

interface VariableOptions {
  set: string;
  key: string;
  category: VariableCategory;
  forApply?: boolean;
}

export async function listSets(terminal: Terminal): Promise<void> {
  const sets = await collect((await connect(terminal)).variableSets());
  const rows = sets.map((set) => [set.name, set.id, set.variables.map(describeKey).join(', '), set.readers.join(', ')]);
  terminal.report(sets, table(['NAME', 'ID', 'KEYS', 'READ BY'], rows, 'There are no variable sets.'));
}

export async function createSet(
  terminal: Terminal,
  { name, id, reader }: { name: string; id?: string; reader?: string[] },
): Promise<void> {
  const set = await (await connect(terminal)).createVariableSet({ name, id, readers: reader });
  const hint = reader ? [] : [`Let a stack read it with: stackd varset grant ${set.id} STACK`];
  terminal.report(set, [`Created variable set ${set.name} with the id ${set.id}.`, ...hint].map(printable));
}

export async function deleteSet(terminal: Terminal, { set }: { set: string }): Promise<void> {
  await (await connect(terminal)).deleteVariableSet(set);
  terminal.report({ set }, [printable(`Deleted variable set ${set}.`)]);
}

export async function setVariable(
  terminal: Terminal,
  { set, key, category, hcl, forApply }: VariableOptions & { hcl?: boolean },
): Promise<void> {
  const client = await connect(terminal);
  const value = await readSecret(terminal, `Value of ${key}`);
  await client.setVariable({ set, key, category }, { value, hcl, forApply });
  terminal.report({ set, key, category }, [printable(`Set ${nameOf(key, forApply)} in ${set}.`)]);
}

export async function unsetVariable(
  terminal: Terminal,
  { set, key, category, forApply }: VariableOptions,
): Promise<void> {
  await (await connect(terminal)).unsetVariable({ set, key, category }, { forApply });
  terminal.report({ set, key, category }, [printable(`Removed ${nameOf(key, forApply)} from ${set}.`)]);
}

function nameOf(key: string, forApply: boolean | undefined): string {
  return forApply ? `the value of ${key} for applies` : key;
}

function describeKey({ key, category, hasApplyValue }: VariableSet['variables'][number]): string {
  const notes = [category === 'env' && 'env', hasApplyValue && 'another value for applies'].filter(Boolean);
  return notes.length > 0 ? `${key} (${notes.join('; ')})` : key;
}
