import { Transform } from 'node:stream';
import protobuf from 'protobufjs';
import { PROVIDER_DEFERRAL } from '#engine';
import { framed, PREFIX_BYTES } from './grpc.js';
import type { Rewrite } from './relay.js';

interface Fields {
  /** Of the request. The others are of the answer. */
  capabilities: number;
  deferred: number;
  diagnostics: number;
}

/** The calls that a provider may defer. Both versions of the protocol number their fields alike. */
const CALLS = new Map<string, Fields>([
  ['PlanResourceChange', { capabilities: 7, deferred: 6, diagnostics: 4 }],
  ['ReadResource', { capabilities: 5, deferred: 4, diagnostics: 2 }],
  ['ReadDataSource', { capabilities: 4, deferred: 3, diagnostics: 2 }],
  ['ImportResourceState', { capabilities: 3, deferred: 3, diagnostics: 2 }],
]);

const [VARINT, LENGTH_DELIMITED] = [0, 2];
const DEFERRAL_ALLOWED = protobuf.Writer.create().uint32(tag(1, VARINT)).bool(true).finish();
/** A diagnostic: its severity, which is "error", and its summary. */
const ERROR = protobuf.Writer.create()
  .uint32(tag(1, VARINT))
  .uint32(1)
  .uint32(tag(2, LENGTH_DELIMITED))
  .string(PROVIDER_DEFERRAL)
  .finish();

/**
 * Tells the provider that it may defer this call, and makes a deferral an error, to which the engine adds the resource's
 * address. OpenTofu would otherwise take a deferred answer for a real one. Protobuf merges what is appended to a
 * message, so the engine's own capabilities and the provider's own errors stay.
 */
export function allowingDeferral(path: string): Rewrite | undefined {
  const fields = CALLS.get(path.slice(path.lastIndexOf('/') + 1));
  if (!fields) return undefined;
  return {
    request: appending(() => field(fields.capabilities, DEFERRAL_ALLOWED)),
    answer: appending((message) => (hasField(message, fields.deferred) ? field(fields.diagnostics, ERROR) : undefined)),
  };
}

/** For a stream of one message. One that is cut short or compressed passes as it is. */
function appending(suffixOf: (message: Buffer) => Uint8Array | undefined): Transform {
  const chunks: Buffer[] = [];
  return new Transform({
    transform(chunk: Buffer, _, done): void {
      chunks.push(chunk);
      done();
    },
    flush(done): void {
      const frame = Buffer.concat(chunks);
      const message = frame.subarray(PREFIX_BYTES);
      const isWhole = frame.length >= PREFIX_BYTES && frame[0] === 0 && frame.readUInt32BE(1) === message.length;
      const suffix = isWhole ? suffixOf(message) : undefined;
      done(null, suffix ? framed(Buffer.concat([message, suffix])) : frame);
    },
  });
}

function hasField(message: Uint8Array, number: number): boolean {
  const reader = protobuf.Reader.create(message);
  try {
    while (reader.pos < reader.len) {
      const found = reader.uint32();
      if (found >>> 3 === number) return true;
      reader.skipType(found & 7);
    }
  } catch {
    // The engine reports a malformed answer.
  }
  return false;
}

function field(number: number, message: Uint8Array): Uint8Array {
  return protobuf.Writer.create().uint32(tag(number, LENGTH_DELIMITED)).bytes(message).finish();
}

function tag(number: number, wireType: number): number {
  return (number << 3) | wireType;
}
