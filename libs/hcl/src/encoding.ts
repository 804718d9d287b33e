import { isUtf8 } from 'node:buffer';

/** UTF-16 without a byte-order mark can be valid UTF-8, but is then full of NUL characters. */
export function isUtf8Text(bytes: Uint8Array): boolean {
  return isUtf8(bytes) && !bytes.includes(0);
}

export function notUtf8(filename: string): string {
  return `${filename} is not UTF-8 text. Save it as UTF-8. In PowerShell, write it with "Set-Content -Encoding utf8".`;
}
