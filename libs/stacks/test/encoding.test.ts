import { describe, expect, it } from 'vitest';
import { load } from './support.js';

const FILES = {
  '.terraform-version': '1.15.5\n',
  '.terraform.lock.hcl': '# locked\n',
  '.terraformignore': '*.pem\n',
  'a.tfcomponent.json': '{"component": {"a": {"source": "./m"}}}\n',
  'b.tfcomponent.hcl': 'locals {\n  city = "Köln"\n}\n',
  'a.tfdeploy.json': '{"deployment": {"a": {}}}\n',
  'b.tfdeploy.hcl': 'deployment "b" {}\n',
  'm/main.tf.json': '{"variable": {"a": {"default": 1}}}\n',
};

const MISENCODINGS = {
  'UTF-16': (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le'),
  'UTF-16 without a byte-order mark': (text: string) => Buffer.from(text, 'utf16le'),
  'big-endian UTF-16': (text: string) => Buffer.from(text, 'utf16le').swap16(),
  'Latin-1': (text: string) => Buffer.from(text.replace(/"\w*"|\n/, '"é"'), 'latin1'),
};

describe.each(Object.entries(MISENCODINGS))('%s', (_, encode) => {
  it.each(Object.entries(FILES))('is refused in %s, by name', (name, text) => {
    expect(load({ ...FILES, [name]: encode(text) }).diagnostics).toMatchObject([
      { severity: 'error', detail: expect.stringContaining(`${name} is not UTF-8`) },
    ]);
  });
});

it('reads files with a byte-order mark and CRLF like clean ones', () => {
  const saved = Object.entries(FILES).map(([name, text]) => [name, `\uFEFF${text.replaceAll('\n', '\r\n')}`]);
  const { configuration, diagnostics } = load(Object.fromEntries(saved));
  expect(diagnostics).toEqual([]);
  expect(configuration.engineVersion).toBe('1.15.5');
  expect([...configuration.deployments.deployments.keys()]).toEqual(['a', 'b']);
});

it('still loads a file with a Latin-1 comment, as a stored configuration may have one', () => {
  const files = { ...FILES, 'b.tfdeploy.hcl': Buffer.from('# Köln\ndeployment "b" {}', 'latin1') };
  expect(load(files).configuration.deployments.deployments.has('b')).toBe(true);
});

it("leaves a Latin-1 comment in a module's file to the engine, which accepts it", () => {
  expect(load({ ...FILES, 'm/old.tf': Buffer.from('# Köln\n', 'latin1') }).diagnostics).toEqual([]);
});
