import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';

/**
 * Components stand in layers, and each takes the output of the one above it. Those that run `alone` would take
 * Terragrunt too long, and are left out of the default set. Short times vary the most, so they get more `rounds`.
 */
export const WORKLOADS = {
  'aws-6': { provider: 'aws', layers: 3, width: 2, rounds: 3 },
  'aws-30': { provider: 'aws', layers: 5, width: 6, rounds: 3, rivalRounds: 1, steps: ['deploy', 'change'] },
  'slow-24': { provider: 'time', layers: 2, width: 12 },
  'random-20': { provider: 'random', layers: 4, width: 5, rounds: 5 },
  'builtin-200': { provider: 'terraform', layers: 10, width: 20 },
  'builtin-2000': { provider: 'terraform', layers: 10, width: 200, alone: true, steps: ['deploy', 'plan', 'change'] },
  'state-10000': { provider: 'terraform', layers: 1, width: 1, resources: 10_000, alone: true },
};

const PROVIDERS = {
  // It finds moto through AWS_ENDPOINT_URL. Real stacks have no `endpoints` block, which takes seconds to validate.
  aws: {
    requirement: 'source = "hashicorp/aws", version = "~> 6.0"',
    needsToken: true,
    config: (token) => `
      region                  = "us-east-1"
      skip_metadata_api_check = true
      assume_role_with_web_identity {
        role_arn           = "arn:aws:iam::123456789012:role/\${terraform.applying ? "write" : "read"}"
        web_identity_token = ${token}
      }`,
    body: `
      resource "aws_ssm_parameter" "this" {
        name           = "/bench/\${var.name}"
        type           = "String"
        insecure_value = var.upstream
        overwrite      = true
      }
      output "id" { value = aws_ssm_parameter.this.arn }`,
  },
  // As a real cloud does, it keeps a job waiting with the processor idle.
  time: {
    requirement: 'source = "hashicorp/time", version = "~> 0.9"',
    body: `
      resource "time_sleep" "this" {
        create_duration = "10s"
        triggers        = { name = var.name, upstream = var.upstream }
      }
      output "id" { value = time_sleep.this.id }`,
  },
  random: {
    requirement: 'source = "hashicorp/random", version = "~> 3.0"',
    body: `
      resource "random_pet" "this" { keepers = { name = var.name, upstream = var.upstream } }
      output "id" { value = random_pet.this.id }`,
  },
  terraform: {
    requirement: 'source = "terraform.io/builtin/terraform"',
    body: `
      resource "terraform_data" "this" { input = [var.name, var.upstream] }
      output "id" { value = terraform_data.this.id }`,
  },
};

const TOKEN_VARIABLE = 'variable "token" {\ntype = string\nephemeral = true\n}';
const DEPLOYMENT_WITH_TOKEN = `
  identity_token "aws" { audience = ["aws.workload.identity"] }
  deployment "bench" { inputs = { token = identity_token.aws.jwt } }`;

/** A `revision` becomes part of an input of the last component, on which nothing depends. */
export function writeStack(name, folder, revision) {
  const { provider, required, config, needsToken, module, components } = describe(name);
  const blocks = components.map(({ id, above }, index) => {
    const upstream = above ? `component.${above}.id` : '"top"';
    const isRevised = revision && index === components.length - 1;
    return `
      component "${id}" {
        source    = "./module"
        inputs    = { name = "${id}", upstream = ${isRevised ? `"\${${upstream}}-${revision}"` : upstream} }
        providers = { ${provider} = provider.${provider}.this }
      }`;
  });
  const providerBlock = `provider "${provider}" "this" {\nconfig {${config('var.token')}\n}\n}`;
  const variables = needsToken ? [TOKEN_VARIABLE] : [];
  write(folder, 'module/main.tf', module);
  write(folder, 'main.tfcomponent.hcl', [required, ...variables, providerBlock, ...blocks].join('\n'));
  write(folder, 'main.tfdeploy.hcl', needsToken ? DEPLOYMENT_WITH_TOKEN : 'deployment "bench" {}');
}

export function writeUnits(name, folder) {
  const { provider, config, module, components } = describe(name);
  // Terragrunt has no issuer, so it is given a fixed token, which moto accepts.
  const providerBlock = `provider "${provider}" {${config('"fixed-token"')}\n}`;
  for (const { id, above } of components) {
    const dependency = `dependency "above" {\nconfig_path = "../${above}"\nmock_outputs = { id = "mock" }\n}\n`;
    const inputs = `inputs = { name = "${id}", upstream = ${above ? 'dependency.above.outputs.id' : '"top"'} }`;
    write(folder, `${id}/main.tf`, `${module}\n${providerBlock}`);
    write(folder, `${id}/terragrunt.hcl`, (above ? dependency : '') + inputs);
  }
}

function describe(name) {
  const { provider, layers, width, resources = 1 } = WORKLOADS[name];
  const { requirement, config = () => '', needsToken, body } = PROVIDERS[provider];
  const required = `required_providers {\n${provider} = { ${requirement} }\n}`;
  const more =
    resources > 1 ? `resource "terraform_data" "more" {\ncount = ${resources - 1}\ninput = count.index\n}` : '';
  const variables = 'variable "name" { type = string }\nvariable "upstream" { type = string }';
  const components = Array.from({ length: layers * width }, (_, index) => {
    const [layer, column] = [Math.floor(index / width), index % width];
    return { id: `c${layer}_${column}`, above: layer > 0 && `c${layer - 1}_${column}` };
  });
  const module = [`terraform {\n${required}\n}`, variables, body, more].join('\n');
  return { provider, required, config, needsToken, module, components };
}

function write(folder, name, text) {
  mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
  writeFileSync(path.join(folder, name), `${text}\n`);
}
