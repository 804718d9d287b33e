import { EVERY_STACK } from '#contracts';
import { printable } from '#report';
import { connect } from '../connect.js';
import type { Terminal } from '../terminal/terminal.js';

type ReaderOptions = ({ set: string } | { upstream: string }) & { reader: string };

export function changeReaders(verb: 'grant' | 'revoke'): (terminal: Terminal, options: ReaderOptions) => Promise<void> {
  return async (terminal, options) => {
    const { reader } = options;
    const [readable, what] =
      'set' in options
        ? [{ variableSet: options.set }, `variable set ${options.set}`]
        : [{ outputsOf: options.upstream }, `the published outputs of ${options.upstream}`];
    await (await connect(terminal)).access[verb](readable, reader);
    const whom = reader === EVERY_STACK ? 'every stack' : `stack ${reader}`;
    const news = verb === 'grant' ? `Granted ${what} to ${whom}.` : `Revoked the grant of ${what} to ${whom}.`;
    terminal.report({ ...readable, reader }, [printable(news)]);
  };
}
