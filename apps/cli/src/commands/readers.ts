import { EVERY_STACK, parseReader, type Readable } from '#contracts';
import { printable } from '#report';
import { connect } from '../connect.js';
import type { Terminal } from '../terminal/terminal.js';

interface SetOptions {
  set: string;
  reader: string;
}

interface OutputsOptions {
  upstream: string;
  reader: string;
}

export function grantSet(terminal: Terminal, { set, reader }: SetOptions): Promise<void> {
  return changeReaders(terminal, 'grant', { variableSet: set }, reader);
}

export function revokeSet(terminal: Terminal, { set, reader }: SetOptions): Promise<void> {
  return changeReaders(terminal, 'revoke', { variableSet: set }, reader);
}

export function grantOutputs(terminal: Terminal, { upstream, reader }: OutputsOptions): Promise<void> {
  return changeReaders(terminal, 'grant', { outputsOf: upstream }, reader);
}

export function revokeOutputs(terminal: Terminal, { upstream, reader }: OutputsOptions): Promise<void> {
  return changeReaders(terminal, 'revoke', { outputsOf: upstream }, reader);
}

async function changeReaders(
  terminal: Terminal,
  verb: 'grant' | 'revoke',
  readable: Readable,
  reader: string,
): Promise<void> {
  await (await connect(terminal)).access[verb](readable, reader);
  const what =
    'variableSet' in readable
      ? `variable set ${readable.variableSet}`
      : `the published outputs of ${readable.outputsOf}`;
  const whom =
    reader === EVERY_STACK ? 'every stack' : `${parseReader(reader).deployment ? 'deployment' : 'stack'} ${reader}`;
  const message = verb === 'grant' ? `Granted ${what} to ${whom}.` : `Revoked the grant of ${what} to ${whom}.`;
  terminal.report({ ...readable, reader }, [printable(message)]);
}
