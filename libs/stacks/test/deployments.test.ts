import { describe, expect, it } from 'vitest';
import { subjectOf } from '#contracts';
import { checkSubjects } from '#stacks';
import { block, load, output, problems, variable } from './support.js';

const components =
  variable('name', 'default = ""') + variable('token', 'default = ""', 'ephemeral = true') + output('url', 'var.name');
const shared = `
identity_token "aws" { audience = ["aws"] }
${block('store "varset" "keys"', 'id = "varset-1"', 'category = "env"')}
${block('upstream_input "network"', 'type = "stack"', 'source = "app.terraform.io/acme/core/network"')}`;

const deployment = (inputs: string, name = 'dev') => block(`deployment "${name}"`, `inputs = ${inputs}`);
const check = (condition: string) =>
  block('check', `condition = ${condition}`, 'reason = "Mode ${context.plan.mode}."');
const found = (text: string, stack = components) => problems(stack, { 'main.tfdeploy.hcl': shared + text });
const loaded = (text: string) => load({ 'main.tfcomponent.hcl': components, 'main.tfdeploy.hcl': shared + text });

describe('deployment files', () => {
  it('takes the name of a rule as a string', () => {
    const listing = (name: string) =>
      block('deployment_auto_approve "safe"', check('true')) +
      block('deployment_group "a"', `auto_approve_checks = ["${name}"]`);
    const { groups } = loaded(listing('safe')).configuration.deployments;
    expect(groups.get('a')!.approvalRules).toMatchObject([{ name: 'safe' }]);
    expect(found(listing('save'))).toEqual([expect.stringMatching(/^error.*Did you mean "safe"/)]);
  });

  it('warns of a token for AWS that has other audiences too', () => {
    const token = (audience: string) => found(`identity_token "a" { audience = ${audience} }`);
    expect(token('["vault", "sts.amazonaws.com"]')).toEqual([expect.stringMatching(/^warning.*"sts.amazonaws.com"/)]);
    expect([...token('["vault", "laws"]'), ...token('["aws.workload.identity"]')]).toEqual([]);
  });

  it('reads every block', () => {
    const { configuration, diagnostics } = loaded(`
      locals { retired = true }
      ${block('deployment "old"', 'destroy = local.retired', 'migrate = true', 'deployment_group = deployment_group.canary')}
      ${deployment('{ name = store.varset.keys.stable.NAME, token = identity_token.aws.jwt }')}
      ${block('deployment_group "canary"', 'auto_approve_checks = [deployment_auto_approve.safe]', 'failure_tolerance = 2', 'eager_plan = "off"')}
      ${block('deployment_auto_approve "safe"', check('context.plan.changes.remove == 0'))}
      ${block('orchestrate "auto_approve" "dev"', check('context.plan.deployment == deployment.dev'))}
      publish_output "url" { value = deployment.dev.url }`);
    const { deployments, stores, upstreamInputs, orchestrateRules, publishOutputs } = configuration.deployments;

    expect(diagnostics).toEqual([]);
    expect(deployments.get('dev')).toMatchObject({ destroy: false, imported: false, group: undefined });
    expect(deployments.get('old')).toMatchObject({
      destroy: true,
      imported: true,
      group: { failureTolerance: 2, eagerPlan: false, approvalRules: [{ name: 'safe' }] },
    });
    expect(stores.get('keys')).toMatchObject({ variableSet: { id: 'varset-1' }, category: 'env' });
    expect(upstreamInputs.get('network')).toMatchObject({ organization: 'acme', project: 'core', stack: 'network' });
    expect(orchestrateRules).toMatchObject([{ name: 'dev' }]);
    expect([...publishOutputs.keys()]).toEqual(['url']);
  });

  it.each([
    [deployment('{ name = identity_token.aws.jwt }'), /^error.*identity_token.aws.jwt.*ephemeral = true/],
    [`locals { a = store.varset.keys.KEY }\n${deployment('{ name = local.a }')}`, /store.varset.keys.stable.KEY/],
    [deployment('{ token = identity_token.aws.jwt_filename }'), /no attribute "jwt_filename". It has jwt/],
    [deployment('{ token = identity_token.awz.jwt }'), /Did you mean "aws"/],
    [deployment('{ token = store.varset.key.A }'), /Did you mean "varset.keys"/],
    [deployment('{ name = upstream_input.netwrk.id }'), /Did you mean "network"/],
    [deployment('{ name = var.name }'), /Only component files have it/],
    [deployment('{ nmae = "" }'), /^warning.*Did you mean "name"/],
    [
      `locals { a = deployment.dev.url }\n${deployment('{ name = local.a }')}`,
      /not available to a deployment's inputs/,
    ],
    [deployment('{}', 'prod:operation:apply'), /Invalid deployment name/],
    [deployment('{}', 'prod*'), /Invalid deployment name/],
    ['deployment "a" { deployment_group = deployment_group.gone }', /no deployment_group "gone"/],
    ['deployment "a" { destroy = upstream_input.network.gone }', /must be true or false/],
    [
      'deployment_group "a" { auto_approve_checks = [deployment_auto_approve.gone] }',
      /no deployment_auto_approve "gone"/,
    ],
    ['deployment_group "a" { failure_tolerance = -1 }', /a whole number/],
    ['deployment_auto_approve "a" {}', /would approve every plan/],
    [block('deployment_auto_approve "a"', check('context.plan.chnges.total == 0')), /Did you mean "changes"/],
    [block('orchestrate "replan" "a"', check('true')), /^warning.*has no effect/],
    [block('orchestrate "approve" "a"', check('true')), /must be "auto_approve"/],
    ['identity_token "b" { audience = [store.varset.keys.A] }', /not available to an audience/],
    ['store "varset" "b" { category = "env" }', /exactly one of "id" and "name"/],
    ['store "vault" "b" { category = "env" }', /only type of store/],
    [block('upstream_input "b"', 'type = "stack"', 'source = "network"'), /Invalid upstream source/],
    [`${deployment('{}')}publish_output "a" { value = deployment.dev.uri }`, /Did you mean "url"/],
    ['publish_output "a" { value = store.varset.keys.A }', /published output "a" would be stored/],
    ['locals {\na = local.b\nb = local.a\n}', /local.a and local.b depend on each other/],
    [variable('a'), /belongs in a \*.tfcomponent.hcl file/],
  ])('reports %j', (text, expected) => {
    expect(found(text)).toEqual([expect.stringMatching(expected)]);
  });

  it('wants a value for each variable without a default', () => {
    expect(found('deployment "dev" {}', variable('a') + variable('b'))).toEqual([
      expect.stringContaining('"a" and "b"'),
    ]);
  });

  it('refuses an ephemeral output of a stack that is deployed', () => {
    expect(found('deployment "dev" {}', output('a', 'terraform.applying', 'ephemeral = true'))).toEqual([
      expect.stringContaining('Ephemeral output in the root stack'),
    ]);
  });
});

describe('subjects', () => {
  const names = { organization: 'acme', project: 'core', stack: 'shop' };
  const room = 127 - subjectOf({ ...names, deployment: '', operation: 'apply' }).length;
  const warnings = (name: string, inputs = '{ token = local.token }', provider = 'google') =>
    checkSubjects(
      load({
        'main.tfcomponent.hcl': `required_providers { ${provider} = { source = "hashicorp/${provider}" } }\n${components}`,
        'main.tfdeploy.hcl': `${shared}locals { token = identity_token.aws.jwt }\n${deployment(inputs, name)}`,
      }).configuration,
      names,
    );

  it('has the form that existing trust policies match', () => {
    expect(subjectOf({ ...names, deployment: 'dev', operation: 'plan' })).toBe(
      'organization:acme:project:core:stack:shop:deployment:dev:operation:plan',
    );
  });

  it("warns when an apply's subject is over 127 bytes", () => {
    expect(warnings('a'.repeat(room))).toEqual([]);
    expect(warnings(`${'a'.repeat(room - 1)}é`)).toMatchObject([
      { severity: 'warning', detail: expect.stringContaining('128 bytes'), excerpt: { lines: [expect.any(String)] } },
    ]);
  });

  it('is silent for a stack without a Google provider', () => {
    expect(warnings('a'.repeat(200), undefined, 'aws')).toEqual([]);
  });

  it('is silent for a deployment that uses no token', () => {
    expect(warnings('a'.repeat(200), '{}')).toEqual([]);
  });
});

describe('depends_on', () => {
  const after = (name: string, others: string, ...more: string[]) =>
    block(`deployment "${name}"`, `depends_on = ${others}`, ...more);
  const inGroup = 'deployment_group = deployment_group.all';
  const group = (settings: string) => block('deployment_group "all"', settings);
  const against = after('prod', '[deployment.dev]', inGroup) + block('deployment "dev"', inGroup);

  it('is read through locals and from JSON, and may name a later file', () => {
    const { configuration, diagnostics } = load({
      'main.tfcomponent.hcl': components,
      'a.tfdeploy.json': JSON.stringify({
        deployment: { prod: { depends_on: ['${deployment.staging}', 'deployment.dev'] } },
      }),
      'b.tfdeploy.hcl': `locals { first = [deployment.dev] }\n${after('staging', 'local.first')}deployment "dev" {}`,
    });
    expect(diagnostics).toEqual([]);
    expect([...configuration.deployments.deployments.values()].map(({ dependsOn }) => dependsOn)).toEqual([
      ['staging', 'dev'],
      ['dev'],
      [],
    ]);
  });

  it.each<[string, RegExp | undefined]>([
    [after('prod', '[deployment.dve]') + 'deployment "dev" {}', /Did you mean "dev"/],
    [after('prod', 'deployment.prod'), /must be a list/],
    [after('prod', '[deployment.prod.url]'), /as in deployment.NAME/],
    [after('prod', '[deployment.prod]'), /depends on itself/],
    [after('a', '[deployment.b]') + after('b', '[deployment.a]'), /"a" and "b" depend on each other/],
    [after('prod', '[deployment.dev]') + 'deployment "dev" { destroy = true }', /never applies this configuration/],
    [after('prod', '[deployment.dev]', 'destroy = true') + 'deployment "dev" { destroy = true }', undefined],
    [group('failure_tolerance = 0') + against, /against the order of a group/],
    [group('') + against, undefined],
  ])('in %j gives %s', (text, expected) => {
    expect(found(text)).toEqual(expected ? [expect.stringMatching(expected)] : []);
  });
});
