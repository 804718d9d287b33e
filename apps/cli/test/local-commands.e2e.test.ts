import { readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { tools } from '../../../test/support/tools.js';
import { folderWith, ONE_COMPONENT, stackd } from './support/command-line.js';

const withComponents = (text: string) => folderWith({ ...ONE_COMPONENT, 'main.tfcomponent.hcl': text }, 'my stack');
const BAD_REFERENCE = 'component "net" {\n  source = "./net"\n  depends_on = [component.nett]\n}\n';

describe('validate', () => {
  it('accepts a valid stack', async () => {
    const result = await stackd(['validate', folderWith()]);
    expect(result).toMatchObject({ status: 0, stdout: 'The configuration is valid.\n', stderr: '' });
  });

  it('points at a mistake, the same in a file with CRLF and a byte-order mark', async () => {
    const { status, stderr } = await stackd(['validate', withComponents(BAD_REFERENCE)]);
    expect(status).toBe(1);
    expect(stderr).toContain(`
  on main.tfcomponent.hcl line 3, in component "net":
  3:   depends_on = [component.nett]
                     ^^^^^^^^^^^^^^
`);
    const windows = withComponents(`\ufeff${BAD_REFERENCE.replaceAll('\n', '\r\n')}`);
    expect((await stackd(['validate', windows])).stderr).toBe(stderr);
  });

  it('gives diagnostics as JSON', async () => {
    const { status, json } = await stackd(['validate', withComponents(BAD_REFERENCE), '--json']);
    const range = { filename: 'main.tfcomponent.hcl', start: { line: 3 } };
    expect(status).toBe(1);
    expect(json()).toMatchObject({ diagnostics: [{ severity: 'error', range }], runs: [] });
  });

  it('names the remote sources that it did not check, without their credentials', async () => {
    const source = 'git::https://user:hunter2@git.example/net.git?ref=v1&sshkey=hunter2';
    const { status, stdout } = await stackd(['validate', withComponents(`component "net" { source = "${source}" }`)]);
    expect(status).toBe(0);
    expect(stdout).toMatch(/Not checked.*\n {2}git::https:\/\/git\.example\/net\.git\?ref=v1/);
    expect(stdout).not.toContain('hunter2');
  });
});

describe('lock', () => {
  const lock = (folder: string) => stackd(['lock', folder, '--provider-mirror', tools.providerMirror]);

  it('writes the providers of the stack, and then leaves the file alone', async () => {
    const folder = withComponents(
      'required_providers {\n  null = { source = "hashicorp/null", version = "~> 3.0" }\n}',
    );
    expect((await lock(folder)).stdout).toContain('Wrote ');
    expect(readFileSync(path.join(folder, '.terraform.lock.hcl'), 'utf8')).toMatch(/hashicorp\/null[^]*"h1:/);
    expect((await lock(folder)).stdout).toContain('is up to date');
  });

  it('refuses a stack with errors', async () => {
    expect(await lock(withComponents('component {'))).toMatchObject({ status: 1, stdout: '' });
  });
});
