import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { clusterVersion } from '../postgres/cluster.js';
import { SetupError } from '../setup-error.js';
import { createPrivateFile, readIfPresent } from '../system/files.js';
import type { Layout } from './layout.js';

const DevSecrets = z.object({
  encryptionKey: z.string(),
  adminToken: z.string(),
  workerToken: z.string(),
  passwords: z.object({ superuser: z.string(), application: z.string(), queue: z.string() }),
});
export type DevSecrets = z.infer<typeof DevSecrets>;

/** Generates them at the first start. Never later: a new key could not open what is stored. */
export async function loadSecrets(layout: Layout): Promise<DevSecrets> {
  const text = await readIfPresent(layout.secrets);
  if (text === undefined && (await clusterVersion(layout.database)) === undefined) {
    const secrets = generate();
    await createPrivateFile(layout.secrets, `${JSON.stringify(secrets, undefined, 2)}\n`);
    return secrets;
  }
  try {
    return DevSecrets.parse(JSON.parse(text?.trim() ?? ''));
  } catch {
    throw new SetupError(
      `${layout.secrets} is ${text === undefined ? 'missing' : 'damaged'}\n` +
        'It holds the key to the stored states. Restore it from a backup, or start afresh with another --data-dir.',
    );
  }
}

function generate(): DevSecrets {
  const random = (): string => randomBytes(32).toString('base64url');
  return {
    encryptionKey: randomBytes(32).toString('base64'),
    adminToken: `stackd_${random()}`,
    workerToken: random(),
    passwords: { superuser: random(), application: random(), queue: random() },
  };
}
