import { Transform } from 'node:stream';
import { decode } from '@msgpack/msgpack';
import protobuf from 'protobufjs';
import { stringsIn } from '#engine';
import { PREFIX_BYTES } from './grpc.js';
import type { Rewrite } from './relay.js';

// Both versions of the protocol number these fields alike.
const { root } = protobuf.parse(
  `syntax = "proto3";
  message Request { Packed value = 2; }
  message Answer { Packed value = 3; }
  message Packed { bytes msgpack = 1; }`,
);

/** Reports the strings that opening an ephemeral resource gives, less those that it was asked with. It changes nothing. */
export function reportingOpenedValues(path: string, report: (strings: string[]) => void): Rewrite | undefined {
  if (!path.endsWith('/OpenEphemeralResource')) return undefined;
  let given = new Set<string>();
  return {
    request: watching((frame) => (given = new Set(stringsOf('Request', frame)))),
    answer: watching((frame) => report(stringsOf('Answer', frame).filter((each) => !given.has(each)))),
  };
}

function watching(onEnd: (frame: Buffer) => void): Transform {
  const chunks: Buffer[] = [];
  return new Transform({
    transform(chunk: Buffer, _, done): void {
      chunks.push(chunk);
      done(null, chunk);
    },
    flush(done): void {
      onEnd(Buffer.concat(chunks));
      done();
    },
  });
}

function stringsOf(type: 'Request' | 'Answer', frame: Buffer): string[] {
  try {
    const message = root.lookupType(type).decode(frame.subarray(PREFIX_BYTES));
    const { value } = message as unknown as { value: { msgpack: Uint8Array } | null };
    return value ? stringsIn(decode(value.msgpack)) : [];
  } catch {
    // The engine reports a malformed message.
    return [];
  }
}
