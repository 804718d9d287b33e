import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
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
