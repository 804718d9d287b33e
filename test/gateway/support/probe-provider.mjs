// A provider of protocol 6 that does on demand what real ones do by accident. Its argument is its name.
import { randomUUID } from 'node:crypto';
import { writeSync } from 'node:fs';
import { createServer } from 'node:http2';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { decode, encode } from '@msgpack/msgpack';
import protobuf from 'protobufjs';

const name = process.argv[2];
const needsSchemaCall = name === 'needy';
const [ERROR, WARNING] = [1, 2];
const { root } = protobuf.parse(`syntax = "proto3";
  message Value { bytes msgpack = 1; }
  message Stored { bytes json = 1; }
  message Upgrade { Stored value = 3; }
  message Move { Stored value = 4; }
  message Diagnostic { int32 severity = 1; string summary = 2; }
  message Attribute { string name = 1; bytes type = 2; bool optional = 5; bool computed = 6; bool sensitive = 7;
    Nested nested = 10; }
  message Nested { repeated Attribute attributes = 1; int32 nesting = 3; }
  message NestedBlock { string name = 1; Block block = 2; int32 nesting = 3; }
  message Block { repeated Attribute attributes = 2; repeated NestedBlock blocks = 3; }
  message Schema { Block block = 2; }
  message Action { Schema schema = 1; }
  message Capabilities { bool schemaCallOptional = 2; bool moves = 3; }
  message Schemas { Schema provider = 1; map<string, Schema> resources = 2; map<string, Schema> data = 3;
    Capabilities capabilities = 6; map<string, Action> actions = 11; }
  message First { Value value = 1; repeated Diagnostic diagnostics = 2; }
  message Second { Value value = 2; }
  message Third { Value value = 3; }
  message Applied { Value value = 1; repeated Diagnostic diagnostics = 3; }
  message Progress { string message = 1; }
  message Event { Progress progress = 1; Progress completed = 2; }`);

const valueIn = (type, request) => root.lookupType(type).decode(request).value;
const message = (type, fields) => root.lookupType(type).encode(fields).finish();
const restored = ({ json }) =>
  message('First', { value: { msgpack: encode(JSON.parse(Buffer.from(json).toString())) } });
const schemaOf = (flag, ...names) => ({
  block: { attributes: names.map((each) => ({ name: each, type: Buffer.from('"string"'), [flag]: true })) },
});

const THING = schemaOf('optional', 'act', 'payload');

/** Has a sensitive attribute under each kind of nesting. */
const LOGIN = { attributes: schemaOf('optional', 'user', 'password').block.attributes };
LOGIN.attributes[1].sensitive = true;
const NESTINGS = Object.entries({ single: 1, list: 2, set: 3, map: 4 });
const NEST = {
  block: {
    attributes: NESTINGS.map(([kind, nesting]) => ({ name: kind, optional: true, nested: { ...LOGIN, nesting } })),
    blocks: NESTINGS.map(([kind, nesting]) => ({ name: `${kind}_block`, block: LOGIN, nesting })),
  },
};

const self = { id: randomUUID(), cwd: process.cwd(), home: process.env.HOME, label: null, validations: 0 };
let [gaveSchema, onStop] = [false, () => {}];
const stopped = new Promise((resolve) => (onStop = resolve));

/** Each gives its answer. A streaming call sends messages before that. */
const CALLS = {
  GetProviderSchema() {
    gaveSchema = true;
    return message('Schemas', {
      provider: schemaOf('optional', 'label'),
      resources: { [`${name}_thing`]: THING, [`${name}_successor`]: THING, [`${name}_nest`]: NEST },
      data: { [`${name}_process`]: schemaOf('computed', ...Object.keys(self)) },
      actions: { [`${name}_wait`]: { schema: schemaOf('optional') } },
      capabilities: { schemaCallOptional: !needsSchemaCall, moves: true },
    });
  },
  ValidateProviderConfig(request) {
    self.validations += 1;
    const { label } = decode(valueIn('First', request).msgpack);
    const severity = { odd: WARNING, wrong: ERROR }[label];
    return message('First', { diagnostics: severity ? [{ severity, summary: `The label is ${label}` }] : [] });
  },
  ConfigureProvider(request) {
    if (needsSchemaCall && !gaveSchema) crash('nobody asked for the schema');
    self.label = decode(valueIn('Second', request).msgpack).label;
  },
  ReadDataSource: () =>
    message('First', { value: { msgpack: encode({ ...self, validations: String(self.validations) }) } }),
  UpgradeResourceState: (request) => restored(valueIn('Upgrade', request)),
  MoveResourceState: (request) => restored(valueIn('Move', request)),
  ReadResource: (request) => message('First', { value: valueIn('Second', request) }),
  PlanResourceChange: (request) => message('First', { value: valueIn('Third', request) }),
  async ApplyResourceChange(request) {
    const value = valueIn('Third', request);
    const { act } = decode(value.msgpack);
    if (act === 'crash') crash('on purpose');
    if (act === 'hang') await new Promise(() => {});
    if (act === 'wait') await stopped;
    return message('Applied', { value, diagnostics: act ? [{ severity: ERROR, summary: 'Told to stop' }] : [] });
  },
  async InvokeAction(_, send) {
    send(message('Event', { progress: { message: 'halfway there' } }));
    await stopped;
    return message('Event', { completed: {} });
  },
  StopProvider: () => onStop(),
  Shutdown: () => process.exit(0),
  ValidateResourceConfig() {},
  ValidateDataResourceConfig() {},
  ValidateActionConfig() {},
  PlanAction() {},
};

function crash(reason) {
  writeSync(2, `a debug line\npanic: ${reason}\n\ngoroutine 1 [running]:\nmain.apply()\n`);
  process.exit(2);
}

async function serve(stream, method) {
  stream.on('error', () => {});
  if (!CALLS[method])
    return stream.respond({ 'content-type': 'application/grpc', 'grpc-status': 12 }, { endStream: true });
  const send = (bytes = Buffer.alloc(0)) => {
    if (!stream.headersSent) stream.respond({ 'content-type': 'application/grpc' }, { waitForTrailers: true });
    const prefix = Buffer.alloc(5);
    prefix.writeUInt32BE(bytes.length, 1);
    stream.write(Buffer.concat([prefix, bytes]));
  };
  const request = await buffer(stream.iterator({ destroyOnReturn: false }));
  send(await CALLS[method](request.subarray(5), send));
  stream.once('wantTrailers', () => stream.sendTrailers({ 'grpc-status': 0 })).end();
}

const socket = path.join(process.env.PLUGIN_UNIX_SOCKET_DIR, self.id.slice(0, 8));
createServer({ maxSessionMemory: 256 })
  .on('stream', (stream, headers) => void serve(stream, path.basename(headers[':path'])))
  .listen(socket, () => console.log(`1|6|unix|${socket}|grpc|`));
