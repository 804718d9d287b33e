import type { EncryptionStatus, RotateSigningKey, SigningKey, StackdClient } from '#contracts';
import { paragraphs, plural, printable, table, time } from '#report';
import { connect } from '../connect.js';
import { CommandError } from '../failure.js';
import type { Terminal } from '../terminal/terminal.js';

export async function listKeys(terminal: Terminal): Promise<void> {
  const keys = await (await connect(terminal)).keys.list();
  const { servers } = keys.encryption;
  const serverRows = servers.map(({ name, masterKeys }) => [name, masterKeys.join(', ')]);
  const serverTable = table(['SERVER', 'ENCRYPTION KEYS'], serverRows, 'No server has reported its keys.');
  terminal.report(keys, paragraphs([signingTable(keys.signing), encryptionLines(keys.encryption), serverTable]));
}

export async function rotateSigning(terminal: Terminal, { afterSeconds, revoke }: RotateSigningKey): Promise<void> {
  const keys = await (await connect(terminal)).keys.rotateSigning({ afterSeconds, revoke });
  const outcome = revoke
    ? [
        'All earlier keys are withdrawn. A relying party accepts their tokens until it next fetches the keys,',
        'and the sessions that it has granted last until they expire or are revoked there.',
      ]
    : ['The new key is published. Each earlier one stays until its last token has expired.'];
  terminal.report(keys, paragraphs([signingTable(keys.signing), outcome]));
}

export async function rotateEncryption(terminal: Terminal): Promise<void> {
  const client = await connect(terminal);
  const before = (await client.keys.list()).encryption;
  const { masterKey, dataKey } = await client.keys.rotateEncryption();
  terminal.print([
    printable(`New data is encrypted with data key ${dataKey}.`),
    ...(masterKey === before.masterKey ? SAME_KEY : []),
  ]);
  await finishRotation(terminal, client);
}

export async function reseal(terminal: Terminal): Promise<void> {
  await finishRotation(terminal, await connect(terminal));
}

const SAME_KEY = [
  'The encryption key itself is the same. To replace it too, put a new one and a comma in front of it in',
  'STACKD_ENCRYPTION_KEY (for stackd dev, in secrets.json), restart each server, and rotate again.',
];

async function finishRotation(terminal: Terminal, client: StackdClient): Promise<void> {
  // A row that a run changes meanwhile is skipped, so one pass without progress does not mean that it is damaged.
  for (let idlePasses = 0; idlePasses < 3;) {
    const { resealed, remaining } = await client.keys.reseal();
    if (resealed > 0) terminal.print([`Encrypted ${plural(resealed, 'stored value')} anew; ${remaining} to go.`]);
    if (remaining === 0) {
      const { encryption } = await client.keys.list();
      return terminal.report(encryption, encryptionLines(encryption));
    }
    idlePasses = resealed > 0 ? 0 : idlePasses + 1;
  }
  throw new CommandError(
    'Some stored values could not be encrypted anew',
    'They stay under an older data key, and the server\'s log names them. "stackd keys reseal" tries again.',
  );
}

function signingTable(keys: readonly SigningKey[]): string[] {
  const rows = keys.map(({ id, status, signsFrom, tokensExpireAt }) => [
    id,
    status,
    time(signsFrom),
    tokensExpireAt ? time(tokensExpireAt) : '',
  ]);
  return table(['SIGNING KEY', 'STATUS', 'SIGNS FROM', 'LAST TOKEN EXPIRES'], rows, 'There are no signing keys.');
}

function encryptionLines({ masterKey, dataKey, rotatedAt, remaining, servers }: EncryptionStatus): string[] {
  const lines = [`Encryption key ${masterKey} opens the database. Data key ${dataKey} dates from ${time(rotatedAt)}.`];
  if (remaining > 0) lines.push(`Older data keys still hold ${plural(remaining, 'value')}: run "stackd keys reseal".`);
  if (servers.some(({ masterKeys }) => masterKeys[0] !== masterKey)) {
    lines.push('A new encryption key is waiting. Once every server has it first, run "stackd keys rotate encryption".');
  } else if (servers.some(({ masterKeys }) => masterKeys.length > 1)) {
    lines.push("The other keys can now be taken out of the servers' settings. Only earlier backups need them.");
  }
  return lines.map(printable);
}
