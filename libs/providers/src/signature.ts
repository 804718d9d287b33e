import type { Config, Key, SignaturePacket } from 'openpgp';

/**
 * Checks a detached OpenPGP signature against armored keys, and throws with the reason. As with both engines, a key may
 * have expired, since nobody signs old releases again, but may not be revoked.
 */
export async function verifySignature(
  document: Uint8Array,
  signature: Uint8Array,
  armoredKeys: readonly string[],
): Promise<void> {
  // Loaded late, since workers and most commands never need it.
  const openpgp = await import('openpgp');
  // The engines accept old keys and algorithms, and published providers have them.
  const config: Config = {
    ...openpgp.config,
    allowMissingKeyFlags: true,
    minRSABits: 1024,
    rejectPublicKeyAlgorithms: new Set(),
    rejectMessageHashAlgorithms: openpgp.config.rejectHashAlgorithms,
  };
  const keys = (await Promise.all(armoredKeys.map((text) => openpgp.readKeys({ armoredKeys: text, config })))).flat();
  const { packets } = await openpgp.readSignature({ binarySignature: signature, config });
  const [content] = (await openpgp.createMessage({ binary: document })).packets;
  const { binary, text } = openpgp.enums.signature;

  // Not `openpgp.verify`, which refuses a key whose expiry was put off after the registry took its copy.
  for (const packet of packets) {
    const { signatureType } = packet;
    const owner = keys.find((key) => key.getKeys(packet.issuerKeyID).length > 0);
    if (!owner || !content || (signatureType !== binary && signatureType !== text)) continue;
    return packet.verify(await signingKeyOf(owner, packet, config), signatureType, content, new Date(), true, config);
  }
  throw new Error('It was not made with a key that the registry lists');
}

async function signingKeyOf(owner: Key, { issuerKeyID }: SignaturePacket, config: Config): Promise<Key['keyPacket']> {
  // With no date, expiry does not count and every revocation does.
  return (await owner.getSigningKey(issuerKeyID, null, undefined, config)).keyPacket as Key['keyPacket'];
}
