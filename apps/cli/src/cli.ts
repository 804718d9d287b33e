import { CommanderError } from '@commander-js/extra-typings';
import { buildProgram } from './program.js';
import { Terminal, type Host } from './terminal/terminal.js';

/** Runs one command line and gives its exit status. */
export async function runCli(args: readonly string[], host: Host): Promise<number> {
  // Read ahead of parsing, so that a usage error is reported as JSON too.
  const terminal = new Terminal(host, args.includes('--json'));
  try {
    if (Object.keys(host.env).some((name) => /^https?_proxy$/i.test(name))) await import('./use-proxies.js');
    await buildProgram(terminal).parseAsync(args, { from: 'user' });
    return terminal.exitStatus;
  } catch (error) {
    // Commander has already printed its help or its error.
    if (error instanceof CommanderError && (error.exitCode === 0 || !terminal.json)) return error.exitCode;
    const { reportFailure } = await import('./failure.js');
    reportFailure(terminal, error);
    return 1;
  }
}
