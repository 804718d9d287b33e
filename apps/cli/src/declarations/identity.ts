import { Argument, InvalidArgumentError, Option, type Command } from 'commander';
import type { Define } from './define.js';
import { componentOption, inDeployment } from './options.js';

export function addIdentityCommands(program: Command, define: Define): void {
  const loadTrust = async (): Promise<typeof import('../commands/trust.js').printTrust> =>
    (await import('../commands/trust.js')).printTrust;
  inDeployment(define(program, 'trust', "Print Terraform code for a deployment's read and write roles", loadTrust))
    .addArgument(new Argument('<party>', 'who is to trust stackd').choices(['aws', 'azure', 'gcp', 'vault']))
    .addOption(componentOption())
    .option('--audience <text>', "the identity_token's audience (default: the usual one for the party)")
    .option('--roles-only', 'leave out what all deployments share, for a folder that has it already');

  const keys = program.command('keys').description('Rotate the signing and encryption keys');
  const load = (name: keyof typeof import('../commands/keys.js')) => async () =>
    (await import('../commands/keys.js'))[name];
  define(keys, 'list', 'Show the keys in use', load('listKeys'));
  const rotate = keys.command('rotate').description('Replace a key');
  define(rotate, 'signing', 'Publish a new key for identity tokens, and sign with it later', load('rotateSigning'))
    .option('--after-seconds <number>', 'how long it is published before it signs (default: 3600)', wholeNumber)
    .addOption(new Option('--revoke', 'after a leak: sign at once, and withdraw all others').conflicts('afterSeconds'));
  define(rotate, 'encryption', "Encrypt all data anew, under the servers' first key", load('rotateEncryption'));
  define(keys, 'reseal', 'Finish an encryption rotation that was interrupted', load('reseal'));
}

function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}
