import { expect, it } from 'vitest';
import type { JournalEntry } from '#contracts';
import { Transcript } from '#engine';

function listening() {
  const heard = { log: '', events: [] as JournalEntry[] };
  const transcript = new Transcript({
    log: (text) => (heard.log += text),
    resource: (each) => heard.events.push(each),
  });
  const print = (type: string, message: string, hook?: object) =>
    transcript.stdout(JSON.stringify({ '@level': 'info', '@message': message, type, hook }), false);
  const complete = (addr: string, id: string, action = 'create') =>
    print('apply_complete', `${addr}: Complete after 1s [id=${id}]`, { resource: { addr }, action, id_value: id });
  const provision = (output: string) =>
    print('provision_progress', '', { resource: { addr: 'a_b.c' }, provisioner: 'local-exec', output });
  return { heard, transcript, print, complete, provision };
}

it('redacts short secrets from ids and output, and not from addresses or counts', () => {
  const { heard, transcript, print, complete, provision } = listening();
  transcript.learn(['app', '1', 'true']);
  complete('a_b.app[1]', 'db/app');
  print('change_summary', 'Plan: 1 to add');
  provision('it is true');
  expect(heard.log).toBe(
    'a_b.app[1]: Complete after 1s [id=db/(redacted)]\nPlan: 1 to add\na_b.c (local-exec): it is (redacted)\n',
  );
  expect(heard.events).toMatchObject([{ address: 'a_b.app[1]', id: 'db/(redacted)', sensitive: true }]);
});

it("leaves out a data source's id", () => {
  const { heard, complete } = listening();
  complete('data.http.a', 'http://host/?password=not-known-yet', 'read');
  expect(JSON.stringify(heard)).not.toContain('not-known-yet');
  expect(heard.log).toBe('data.http.a: Complete after 1s\n');
});

it('holds output back once a resource may have made a secret, and goes on with the progress', () => {
  const { heard, transcript, complete, provision } = listening();
  transcript.expect([{ address: 'a_b.key', mayBeInId: false }]);
  provision('early');
  complete('a_b.key', 'k-1');
  provision('the new-secret');
  expect(heard.log).toBe('a_b.c (local-exec): early\na_b.key: Complete after 1s [id=k-1]\n');
  transcript.learn(['new-secret']);
  transcript.finish();
  expect(heard.log).toMatch(/: the \(redacted\)\n$/);
});

it('drops that output if the engine is killed before it records the secret', () => {
  const { heard, transcript, complete, provision } = listening();
  transcript.expect([{ address: 'a_b.key', mayBeInId: true }]);
  complete('a_b.key', 'new-secret');
  provision('the new-secret');
  transcript.failed({ code: null, signal: 'SIGKILL' });
  transcript.finish();
  expect(heard.log).toContain('Output is left out');
  expect(JSON.stringify(heard)).not.toContain('new-secret');
});
