import { randomBytes } from 'node:crypto';

/** In the form of the Standard Webhooks specification. It is made here, so that no reply of the server holds one. */
export function newSecret(): string {
  return `whsec_${randomBytes(32).toString('base64')}`;
}
