import { describe, expect, it } from 'vitest';
import { AWS, block, echo, output, problems, SESSION } from './support.js';

const LOGIN =
  AWS +
  block('provider "aws" "job"') +
  block('component "login"', 'source = "./session"', 'providers = { aws = provider.aws.job }');
const READER = echo('app', 'inputs = { token = component.login.token }');
const found = (text: string, module = SESSION) =>
  problems(LOGIN + text, { 'session/main.tf': module, 'session/child/main.tf': 'resource "terraform_data" "a" {}' });

describe('a login component', () => {
  it('may be read by providers and ephemeral inputs', () => {
    expect(found(READER + block('provider "aws" "next"', 'config { token = component.login.token }'))).toEqual([]);
  });

  it.each([
    ['an ordinary input', echo('app', 'inputs = { value = component.login.token }')],
    ['an output', output('token', 'component.login.token')],
    ['for_each', echo('app', 'for_each = toset([component.login.token])')],
  ])('may not be read by %s', (_, text) => {
    expect(found(text)).toEqual([expect.stringMatching(/^error.*from component.login.token, which is ephemeral/)]);
  });

  it.each([
    [`${SESSION}data "aws_region" "a" {}`, 'it has the block data "aws_region" "a"'],
    [`${SESSION}module "child" { source = "./child" }`, 'it has the block resource "terraform_data" "a"'],
    [`${SESSION}output "host" { value = "a" }`, 'its output "host" is not ephemeral'],
    [block('output "token"', 'value = "a"', 'ephemeral = true'), 'it has no ephemeral resource'],
  ])('is shown as the way out when another has the ephemeral output (%#)', (module, cause) => {
    expect(found(READER, module)).toEqual([expect.stringMatching(`^error.*a login component, whose.*since ${cause}`)]);
  });
});
