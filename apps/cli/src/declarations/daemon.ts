import { type Command, Option } from '@commander-js/extra-typings';
import { DEV, DOCTOR, SERVER, WORKER } from '../daemon/settings/catalogue.js';
import { type Flags, type Setting, variableOf } from '../daemon/settings/setting.js';
import { repeated } from './options.js';

/** Each command is loaded only when it runs, so the client commands never import the server. */
export function addDaemonCommands(program: Command): void {
  withSettings(
    program.command('dev').description('Run everything on this machine, with nothing to set up'),
    DEV,
  ).action(async (flags: Flags) => (await import('../daemon/dev/dev.js')).runDev(flags));
  withSettings(program.command('server').description('Run a production server'), SERVER).action(async (flags: Flags) =>
    (await import('../daemon/server.js')).runServer(flags),
  );
  withSettings(program.command('worker').description('Run a production worker'), WORKER).action(async (flags: Flags) =>
    (await import('../daemon/worker.js')).runWorker(flags),
  );
  withSettings(program.command('doctor').description('Check an installation, and say how to mend it'), DOCTOR)
    .option('--json', 'print one JSON document')
    .action(async (flags: Flags) => (await import('../daemon/doctor/doctor.js')).runDoctor(flags));
}

function withSettings(command: Command, settings: Setting[]): Command {
  for (const setting of settings) if (setting.kind !== 'secret') command.addOption(optionOf(setting));
  const secrets = settings.filter(({ kind }) => kind === 'secret');
  const notes = [
    '',
    'Every flag has a variable: STACKD_ and its name, as in STACKD_LOG_LEVEL. Commas separate a list there.',
    'Secrets have no flags. Set each variable, or the same with _FILE to name a file that holds it:',
    ...secrets.map((secret) => `  ${variableOf(secret).padEnd(22)} ${secret.help}`),
  ];
  return command.addHelpText('after', notes.join('\n'));
}

function optionOf({ name, kind, help }: Setting): Option<string, undefined, undefined, string[] | undefined> {
  if (kind === 'switch') return new Option(`--${name}`, help);
  if (kind !== 'list') return new Option(`--${name} <${kind}>`, help);
  return new Option(`--${name} <name>`, `${help}; may be repeated`).argParser(repeated);
}
