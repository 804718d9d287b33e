import { closeSync, openSync, readSync } from 'node:fs';
import { endianness } from 'node:os';
import { readIfPresent } from '#network';
import { addressOf, type Endpoint } from './host.js';

const LISTENER = /^ *\d+: (\w+):(\w+) \S+ 0A /gm;
const CONNECTION = /^ *\d+: \S+ \S+ (?!0A)\w\w /m;
/** About a line, so that the kernel looks no further than it must. */
const CHUNK_BYTES = 150;

/** Every TCP socket that listens on this machine. */
export function readListeners(): Endpoint[] {
  const usesIpv6 = /^TCP6: inuse [1-9]/m.test(readIfPresent('/proc/net/sockstat6'));
  const table = headOf('/proc/net/tcp') + (usesIpv6 ? headOf('/proc/net/tcp6') : '');
  return [...table.matchAll(LISTENER)].map(([, hex = '', port = '']) => {
    const bytes = Buffer.from(hex, 'hex');
    return { address: addressOf(endianness() === 'LE' ? bytes.swap32() : bytes), port: Number.parseInt(port, 16) };
  });
}

/** Listeners come first. The rest takes the kernel milliseconds, however few connections there are. */
function headOf(path: string): string {
  const descriptor = openSync(path, 'r');
  try {
    const chunk = Buffer.alloc(CHUNK_BYTES);
    let text = '';
    for (let length; (length = readSync(descriptor, chunk)) > 0;) {
      text += chunk.toString('latin1', 0, length);
      if (CONNECTION.test(text.slice(-2 * CHUNK_BYTES))) break;
    }
    return `${text}\n`;
  } finally {
    closeSync(descriptor);
  }
}
