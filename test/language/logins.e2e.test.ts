import { describe, expect, it } from 'vitest';
import { push } from '../state/support.js';
import { enginesSampledBy } from '../support/samples.js';
import { applied, changesOf, errorsOf, settled, useSharedDaemon } from '../support/stacks.js';

const RANDOM = 'required_providers { random = { source = "hashicorp/random" } }\n';
const ephemeralOutput = (value: string, type = '') =>
  `output "token" {\n${type}\nvalue = ${value}\nephemeral = true\n}`;

const FILES = {
  'main.tfdeploy.hcl': 'deployment "test" {}',
  'main.tfcomponent.hcl': `${RANDOM}
    provider "random" "this" {}
    component "cluster" { source = "./cluster" }
    component "first" {
      for_each  = toset(["a", "b"])
      source    = "./login"
      inputs    = { name = component.cluster.id }
      providers = { random = provider.random.this }
    }
    stack "second" {
      source = "./second"
      inputs = { parent = join("", [for each in component.first : each.token]) }
    }
    component "app" {
      source = "./app"
      inputs = merge({ id = component.cluster.id }, { token = stack.second.token })
    }`,
  'second/main.tfcomponent.hcl': `${RANDOM}
    provider "random" "this" {}
    variable "parent" {
      type      = string
      ephemeral = true
      validation {
        condition     = length(var.parent) == 80
        error_message = "Two ids of 36 characters, each with a password of 4."
      }
    }
    component "login" {
      source    = "../login"
      inputs    = { parent = var.parent }
      providers = { random = provider.random.this }
    }
    ${ephemeralOutput('component.login.token', 'type = string')}`,
  'cluster/main.tf': 'resource "terraform_data" "this" {}\noutput "id" { value = terraform_data.this.id }',
  'login/main.tf': `
    terraform {
      ${RANDOM}
    }
    variable "name" { default = "" }
    variable "parent" {
      default   = ""
      ephemeral = true
    }
    ephemeral "random_password" "this" { length = 4 }
    ${ephemeralOutput('join("", [var.parent, var.name, ephemeral.random_password.this.result])')}`,
  'app/main.tf': `
    variable "id" {}
    variable "token" { ephemeral = true }
    resource "terraform_data" "this" {
      lifecycle {
        precondition {
          condition     = startswith(var.token, var.id) && length(var.token) == 84
          error_message = "The token has not come through all three logins."
        }
      }
    }`,
};

const daemon = useSharedDaemon();

describe.each(enginesSampledBy('opentofu'))('login components on $name', ({ name }) => {
  it('waits for their inputs, opens one with another, and keeps them out of a refreshed or pushed state', async () => {
    const stack = await daemon.stack({ engine: name });
    const run = applied(await stack.apply(FILES));
    expect(run.rounds).toBe(2);
    expect(changesOf(run)).toEqual([
      'component.app terraform_data.this create',
      'component.cluster terraform_data.this create',
    ]);

    const refresh = await stack.run(FILES, { refreshOnly: true, autoApprove: true });
    expect(errorsOf(refresh)).toEqual([]);
    expect([refresh.status, refresh.components.map(({ status }) => status)]).toEqual([
      'applied',
      ['unchanged', 'unchanged'],
    ]);
    expect(changesOf(applied(await stack.apply(FILES)))).toEqual([]);
    const state = await stack.state('component.app');
    expect(JSON.stringify(state)).not.toMatch(/login|random/);

    const check = await settled(stack.client, (await stack.client.checkDrift(stack.name)).runs[0]!);
    expect(check).toMatchObject({ status: 'planned', drifted: false, diagnostics: [] });

    const pushed = JSON.stringify({ ...state, serial: state.serial + 1 });
    expect(applied(await push(stack, FILES, { component: 'component.app', state: pushed })).diagnostics).toEqual([]);
    const resources = [{ instances: [{ attributes: state.resources[0].instances[0].attributes }] }];
    expect(await stack.state('component.app')).toMatchObject({ serial: state.serial + 1, resources });
  });
});
