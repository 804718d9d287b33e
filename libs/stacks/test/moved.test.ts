import { describe, expect, it } from 'vitest';
import { block, echo, load, problems, variable } from './support.js';

const moved = (from: string, to: string, ...lines: string[]) =>
  block('moved', `from = ${from}`, `to = ${to}`, ...lines);
const app = block('component "app"', 'source = "./app"');
const APP = {
  'app/main.tf': `
    resource "terraform_data" "kept" {}
    resource "terraform_data" "some" { count = 1 }
    module "db" { source = "../db" }`,
  'db/main.tf': 'resource "terraform_data" "main" {}',
};

describe('a moved block', () => {
  it.each([
    ['component.old', 'component.web'],
    ['component.web["a"]', 'component.web'],
    ['stack.region["eu"].component.web', 'component.web'],
    ['component.app.terraform_data.gone[0]', 'component.web.module.x["a"].terraform_data.new'],
    ['component.app.terraform_data.some', 'component.web.terraform_data.some'],
    ['component.app.module.gone', 'component.web'],
    ['component.old', 'component.web.module.old'],
    ['component.old[var.key]', 'component.web'],
  ])('takes %s to %s', (from, to) => {
    expect(problems(app + echo('web') + variable('key') + moved(from, to), APP)).toEqual([]);
  });

  it('is read from JSON', () => {
    const json = JSON.stringify({ moved: [{ from: 'component.old["a"]', to: 'component.new' }] });
    const { configuration } = load({ 'main.tfcomponent.json': json });
    expect(configuration.root.moved).toMatchObject([
      { from: { path: [{ name: 'old' }] }, to: { path: [{ name: 'new' }] } },
    ]);
  });

  it.each([
    [moved('"old"', 'component.web'), 'Invalid from argument'],
    [moved('terraform_data.a', 'component.web'), 'Invalid from argument'],
    [moved('component.old', 'component.web.id'), 'Invalid to argument'],
    [moved('component.old.data.aws_ami.a', 'component.web.aws_ami.a'), 'Data sources need no move'],
    [moved('stack.old', 'component.web'), '"from" names an embedded stack, and "to" names a component'],
    [moved('component.old.aws_vpc.a', 'component.web'), '"from" names a resource'],
    [moved('component.old.aws_vpc.a', 'component.web.aws_eip.a'), 'from aws_vpc to aws_eip'],
    [moved('component.app', 'component.web'), 'component.app is still declared in main.tfcomponent.hcl line 1'],
    [moved('component.app.terraform_data.kept', 'component.web.terraform_data.kept'), 'still declared in app/main.tf'],
    [moved('component.app.module.db.terraform_data.main', 'component.web.terraform_data.main'), 'in db/main.tf'],
    [moved('component.old', 'component.old.module.inner'), 'Move into itself'],
    [moved('component.old', 'component.web') + moved('component.old', 'component.app'), 'Ambiguous move'],
    [moved('component.a', 'component.b') + moved('component.b', 'component.a'), 'Cycle of moves'],
    [moved('component.old[var.typo]', 'component.web'), 'There is no variable "typo"'],
    [moved('component.old[each.key]', 'component.web'), 'each outside for_each'],
    [moved('component.old[each.key]', 'component.web', 'for_each = ["a"]'), 'Wrap it in toset()'],
    [
      moved('component.old', 'component.wep'),
      'warning: Target of a move is not declared: There is no component "wep". Did you mean "web"?',
    ],
  ])('is refused (%#)', (blocks, message) => {
    expect(problems(app + echo('web') + blocks, APP)).toEqual([expect.stringContaining(message)]);
  });
});
