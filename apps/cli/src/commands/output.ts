import { stringify } from 'lossless-json';
import { someOf } from '#report';
import { connect } from '../connect.js';
import { CommandError } from '../failure.js';
import { isCollection, renderOutputs, renderValue } from '../render/outputs.js';
import { chooseDeployment, type DeploymentOptions } from '../target.js';
import type { Terminal } from '../terminal/terminal.js';

export async function output(
  terminal: Terminal,
  { name, raw, ...options }: DeploymentOptions & { name?: string; raw?: boolean },
): Promise<void> {
  if (raw && name === undefined) throw new CommandError('--raw needs the name of an output', 'Name one.');
  const client = await connect(terminal);
  const deployment = await chooseDeployment(client, options);
  // Each secret that is read is audited, so none is asked for unless it will be printed.
  const outputs = await client.outputs(deployment, { secrets: name !== undefined || terminal.json, only: name });
  const names = Object.keys(outputs);
  if (name !== undefined && !names.includes(name)) {
    const all = Object.keys(await client.outputs(deployment, { secrets: false }));
    const known = all.length > 0 ? `The outputs are ${someOf(all, 20)}.` : 'The deployment has no outputs yet.';
    throw new CommandError(`There is no output "${name}"`, known);
  }

  const withheld = names.filter((each) => outputs[each]?.withheld);
  // A script must not mistake the null of a withheld output for its value.
  if (withheld.length > 0 && (name !== undefined || terminal.json)) {
    const advice = 'Use a token that has --read-secrets, or ask for another output by name.';
    throw new CommandError(`You may not read sensitive outputs: ${someOf(withheld)}`, advice);
  }

  const value = name === undefined ? outputs : outputs[name]?.value;
  if (terminal.json) terminal.printJsonText(stringify(value, undefined, 2) ?? 'null');
  else if (raw) terminal.printData(rawText(value));
  else if (name !== undefined) terminal.print(renderValue(value));
  else if (names.length > 0) terminal.print(renderOutputs(outputs));
  else terminal.warn(['The deployment has no outputs.']);
}

function rawText(value: unknown): string {
  if (value !== null && !isCollection(value)) return String(value as string | boolean);
  throw new CommandError('--raw prints only a string, a number or a bool', 'Use --json for this output.');
}
