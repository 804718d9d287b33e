import { Injectable } from '@nestjs/common';
import { nestedContents } from './nested-contents.js';
import { SigningKeys } from './signing-keys.js';

/** Starts with the same letter as a token, since in base64 that letter shares a character with the byte before it. */
const REPLACEMENT = 'ephemeral-token-removed';

/** How a token's first characters look in base64 when the token starts at one of the three places in a group of bytes. */
interface Encoding {
  marker: string;
  /** Stands in for the characters from the start of the group to the marker. */
  lead: string;
}

/** Knows this installation's identity tokens by how they start, so it needs no record of the tokens themselves. */
@Injectable()
export class TokenGuard {
  readonly #start: string;
  readonly #encodings: Encoding[];

  constructor(keys: SigningKeys) {
    this.#start = keys.tokenStart;
    this.#encodings = [0, 1, 2].map((offset) => encodingOf(this.#start, offset));
  }

  /** Looks inside zip and gzip archives too. Throws `too_large` for one that expands too far to be searched. */
  holdsToken(bytes: Uint8Array): boolean {
    const markers = [this.#start, ...this.#encodings.map(({ marker }) => marker)];
    for (const content of nestedContents(bytes)) {
      if (markers.some((marker) => content.includes(marker))) return true;
    }
    return false;
  }

  /** JSON stays valid, and base64 around a token still decodes to the rest of what it held. */
  scrub(text: string): { text: string; scrubbed: boolean } {
    let clean = this.#withoutPlainTokens(text);
    for (const { marker, lead } of this.#encodings) {
      clean = clean.replace(new RegExp(`${marker}[\\w+/-]*={0,2}`, 'g'), (encoded) => {
        const decoded = Buffer.from(lead + encoded, 'base64').toString('latin1');
        return Buffer.from(this.#withoutPlainTokens(decoded), 'latin1').toString('base64').slice(lead.length);
      });
    }
    return { text: clean, scrubbed: clean !== text };
  }

  scrubJson<Value>(value: Value): Value {
    return JSON.parse(this.scrub(JSON.stringify(value)).text) as Value;
  }

  #withoutPlainTokens(text: string): string {
    return text.replace(new RegExp(`${this.#start}[\\w-]*(?:\\.[\\w-]+){0,2}`, 'g'), REPLACEMENT);
  }
}

function encodingOf(tokenStart: string, offset: number): Encoding {
  const bytes = Buffer.from('\0'.repeat(offset) + tokenStart);
  const encoded = bytes.toString('base64');
  const start = Math.ceil((offset * 4) / 3);
  return { lead: encoded.slice(0, start), marker: encoded.slice(start, Math.floor((bytes.length * 4) / 3)) };
}
