import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { folderWith, ONE_COMPONENT, stackd } from './support/command-line.js';

describe('stackd init', () => {
  it('writes a stack that validates without a warning', async () => {
    const folder = folderWith({ 'README.md': '', 'modules/own/main.tf': '' });
    expect((await stackd(['init', folder])).status).toBe(0);
    expect((await stackd(['validate', folder, '--json'])).json().diagnostics).toEqual([]);
  });

  it.each(['own.tfcomponent.hcl', 'modules/app/own.tf', 'modules'])('writes nothing beside %s', async (file) => {
    const folder = folderWith({ [file]: '' });
    expect(await stackd(['init', folder])).toMatchObject({ status: 1, stderr: expect.stringContaining('already has') });
    expect(readdirSync(folder)).toHaveLength(1);
  });
});

describe('stackd validate', () => {
  it.each([
    ['3.0.0', 0, []],
    ['3.1.0', 0, [{ severity: 'warning', range: { filename: 'old/main.tf' } }]],
    ['2.0.0', 1, [{ severity: 'error', range: { filename: '.terraform.lock.hcl' } }]],
    ['newest', 1, [{ summary: 'Invalid lock file' }]],
  ])('checks the locked version %s against the stack and its modules', async (version, status, diagnostics) => {
    const folder = folderWith({
      'main.tfcomponent.hcl': `required_providers { null = { source = "hashicorp/null", version = "~> 3.0" } }
        component "a" { source = "./old" }`,
      'main.tfdeploy.hcl': 'deployment "dev" {}',
      'old/main.tf': 'terraform {\n required_providers { null = "3.0.0" }\n}',
      '.terraform.lock.hcl': `provider "registry.terraform.io/hashicorp/null" { version = "${version}" }`,
    });
    const result = await stackd(['validate', folder, '--json']);
    expect([result.status, result.json().diagnostics]).toMatchObject([status, diagnostics]);
  });
});

describe('stackd fmt', () => {
  const untidy = 'component "größe" {\nsource="./a" # 名前\n      inputs = {\na=<<EOT\n x=1\nEOT\n}\n}\n';
  const tidy = 'component "größe" {\n  source = "./a" # 名前\n  inputs = {\n    a = <<EOT\n x=1\nEOT\n  }\n}\n';
  const asOnWindows = (text: string) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;

  it('rewrites stack files at any depth and no others, keeping their line ends', async () => {
    const others = { 'a/main.tf': untidy, '.terraform/a.tfcomponent.hcl': untidy, 'a.tfdeploy.json': '{"a":1}' };
    const before = { 'a.tfdeploy.hcl': asOnWindows(untidy), 'b/b.tfcomponent.hcl': untidy, ...others };
    const folder = folderWith({ ...before, 'c.tfcomponent.hcl': tidy });
    const contents = () =>
      Object.fromEntries(Object.keys(before).map((file) => [file, readFileSync(`${folder}/${file}`, 'utf8')]));
    const stdout = 'a.tfdeploy.hcl\nb/b.tfcomponent.hcl\n';

    expect(await stackd(['fmt', '--check', folder])).toMatchObject({ status: 1, stdout });
    expect(contents()).toEqual(before);
    expect(await stackd(['fmt', folder])).toMatchObject({ status: 0, stdout });
    expect(contents()).toEqual({ 'a.tfdeploy.hcl': asOnWindows(tidy), 'b/b.tfcomponent.hcl': tidy, ...others });
    expect(await stackd(['fmt', '--check', folder])).toMatchObject({ status: 0, stdout: '', stderr: '' });
  });

  it.each([
    [Buffer.from('component "a" {\nsource="./a"\n'), 'a.tfcomponent.hcl line 1'],
    [Buffer.from(untidy, 'utf16le'), 'a.tfcomponent.hcl is not UTF-8'],
  ])('names a file that it cannot read, and leaves it alone', async (bytes, message) => {
    const folder = folderWith({ 'b.tfcomponent.hcl': untidy });
    writeFileSync(`${folder}/a.tfcomponent.hcl`, bytes);
    const result = await stackd(['fmt', folder]);
    expect(result).toMatchObject({
      status: 1,
      stdout: 'b.tfcomponent.hcl\n',
      stderr: expect.stringContaining(message),
    });
    expect(readFileSync(`${folder}/a.tfcomponent.hcl`)).toEqual(bytes);
  });
});

it('prints its version, and leaves --version after a command to that command', async () => {
  const { version } = JSON.parse(readFileSync(new URL('../../../package.json', import.meta.url), 'utf8'));
  expect(await stackd(['--version'])).toMatchObject({ status: 0, stdout: `stackd ${version}\n` });
  expect((await stackd(['state', 'pull', '--version'])).stderr).toContain("'--version <id>' argument missing");
});

describe('stackd graph', () => {
  const folder = () =>
    folderWith({
      ...ONE_COMPONENT,
      'main.tfcomponent.hcl': `
        required_providers {
          vault = { source = "hashicorp/vault" }
        }
        locals {
          address = component.net.id
        }
        provider "vault" "this" {
          config {
            address = local.address
          }
        }
        component "net" {
          source = "./net"
        }
        component "end" {
          source    = "./net"
          providers = { vault = provider.vault.this }
        }
        stack "région" {
          source     = "./region"
          for_each   = toset(["eu"])
          depends_on = [component.end]
        }`,
      'region/main.tfcomponent.hcl': 'component "net" {\n  source = "../net"\n}\n',
    });

  it('follows locals, providers and depends_on, and nests embedded stacks', async () => {
    expect((await stackd(['graph', folder()])).stdout).toMatchInlineSnapshot(`
      "flowchart LR
        n0["component.net"]
        n1["component.end"]
        subgraph n2["stack.région (for each)"]
          n3["component.net"]
        end
        n0 --> n1
        n1 --> n2
      "
    `);
    expect((await stackd(['graph', folder(), '--format', 'dot'])).stdout).toMatchInlineSnapshot(`
      "digraph {
        rankdir=LR
        compound=true
        node [shape=box, style=rounded]
        "component.net" [label="component.net"]
        "component.end" [label="component.end"]
        subgraph "cluster_stack.région" {
          label="stack.région (for each)"
          "stack.région" [shape=point, style=invis]
          "stack.région.component.net" [label="component.net"]
        }
        "component.net" -> "component.end"
        "component.end" -> "stack.région" [lhead="cluster_stack.région"]
      }
      "
    `);
  });

  it('shows errors in place of a graph', async () => {
    const broken = folderWith({ ...ONE_COMPONENT, 'more.tfcomponent.hcl': 'component "x" {' });
    expect(await stackd(['graph', broken])).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining('more.tfcomponent.hcl'),
    });
  });
});

describe('completion in bash', () => {
  it.each([
    ['ru', 'run'],
    ['run app', 'approve'],
    ['git connect https://example.com/a/b --stack run --ho', '--host'],
    ['graph --format ', 'mermaid dot'],
    ['completion z', 'zsh'],
    ['git connect --branch ', ''],
  ])('completes "stackd %s" with "%s"', async (line, expected) => {
    const { stdout: script } = await stackd(['completion', 'bash']);
    const ask = 'COMP_WORDS=(stackd "$@"); COMP_CWORD=$#; _stackd; echo "${COMPREPLY[*]}"';
    const output = execFileSync('bash', ['-s', '--', ...line.split(' ')], { input: script + ask, encoding: 'utf8' });
    expect(output.trim()).toBe(expected);
  });
});
