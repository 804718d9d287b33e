import { expect, it } from 'vitest';
import { DebugLog } from '../src/debug/debug-log.js';

const record = (message: string, fields = {}) => JSON.stringify({ '@level': 'debug', '@message': message, ...fields });

function logOf(lines: string[], provider?: string) {
  const log = new DebugLog();
  for (const line of lines) log.add(line, provider);
  return log.text((text) => text).replace(/^\d\S+ /gm, '');
}

const DUMP = [
  '2026/01/02 03:04:05 [DEBUG] Vault API Request Details:',
  'PUT /v1/auth/jwt/login?role=hush HTTP/1.1',
  'X-Vault-Token: hush',
  '{',
  ' "jwt": "hush"',
  '}',
];
const KEPT_OF_DUMP =
  '[DEBUG] vault: Vault API Request Details:\n[DEBUG] vault: PUT /v1/auth/jwt/login?role=(redacted) HTTP/1.1\n';

it('keeps only the first lines of a dump of HTTP traffic, whoever started the provider', () => {
  expect(logOf(DUMP, 'vault')).toBe(KEPT_OF_DUMP);
  const wrapped = DUMP.map((line) => record(line, { '@module': 'provider.terraform-provider-vault_v5.9.0' }));
  expect(logOf(wrapped)).toBe(KEPT_OF_DUMP);
});

it("knows a provider's line that an engine relays under the provider's own module", () => {
  const fields = { '@module': 'aws.aws-base', timestamp: '', tf_provider_addr: 'registry.terraform.io/hashicorp/aws' };
  expect(logOf([record('Read {"value": "hush"}', fields)])).toBe('[DEBUG] aws: Read (left out)\n');
});

it('keeps the fields that say what was called, and the body only of a refusal', () => {
  const answer = (status: number, body: string) =>
    record('HTTP Response Received', {
      'rpc.method': 'AssumeRoleWithWebIdentity',
      'http.status_code': status,
      'http.response.header.set_cookie': 'hush',
      'http.response.body': body,
      anything: 'hush',
    });
  expect(logOf([answer(200, '<Key>hush</Key>'), answer(403, '<Code>AccessDenied</Code>\n')], 'aws')).toBe(
    '[DEBUG] aws: HTTP Response Received rpc.method=AssumeRoleWithWebIdentity http.status_code=200\n' +
      '[DEBUG] aws: HTTP Response Received rpc.method=AssumeRoleWithWebIdentity http.status_code=403 http.response.body=<Code>AccessDenied</Code>\n',
  );
});

it.each([
  'Read: {"value": "hush"}',
  'Got &api.Secret{Data:"hush"}',
  'Got map[value:hush]',
  'Got <Value>hush</Value>',
  'First line\nhush',
  'Using client_secret=hush',
  'Authorization: Bearer hush-hush-hush',
  'Calling https://user:hush@example.com/',
  'Calling https://example.com/?sig=hush',
  'Got eyJhbGciOiJub25lIn0.hush.hush',
  'Got hvs.hush',
  'Got wJalrXUtnFEMI/K7MDENG/bPxRfiCYhushEY',
])('leaves the credential out of %j', (message) => {
  const text = logOf([record(message)], 'any');
  expect(text).toMatch(/^\[DEBUG\] any: \w/);
  expect(text).not.toContain('hush');
});

it('leaves names and addresses as they are, without the generated root and without traces', () => {
  const message =
    'Calling DescribeVpcEndpointServiceConfigurations for aws_vpc_endpoint.logs in subnet-0a1b2c3d4e5f6a7b8';
  const lines = [record(message.replace('aws_', 'module.component.aws_')), record('Step', { '@level': 'trace' })];
  expect(logOf(lines)).toBe(`[DEBUG] engine: ${message}\n`);
});

it('keeps the start and the end of a log that is too long', () => {
  const text = logOf(Array.from({ length: 1500 }, (_, index) => record(`Entry ${index} ${'word '.repeat(1000)}`)));
  expect(text.length).toBeLessThan(4.1 * 2 ** 20);
  expect(text).toMatch(/^\[DEBUG\] engine: Entry 0 [^]*\n\[\d+ entries are left out here[^]*Entry 1499 /);
});
