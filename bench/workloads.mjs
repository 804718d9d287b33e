import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';

/** Components stand in layers. Each takes the output of the one above it. */
export const WORKLOADS = {
  'aws-6': { provider: 'aws', layers: 3, width: 2, compared: true },
  'random-20': { provider: 'random', layers: 4, width: 5, compared: true },
  'builtin-200': { provider: 'terraform', layers: 10, width: 20, compared: true },
  'builtin-2000': { provider: 'terraform', layers: 10, width: 200 },
  'state-10000': { provider: 'terraform', layers: 1, width: 1, resources: 10_000 },
};

const PROVIDERS = {
  aws: {
    requirement: 'source = "hashicorp/aws", version = "~> 6.0"',
    config: (endpoint) => `
      region                      = "us-east-1"
      access_key                  = "bench"
      secret_key                  = "bench"
      skip_credentials_validation = true
      skip_requesting_account_id  = true
      skip_metadata_api_check     = true
      endpoints { ssm = "${endpoint}" }`,
    body: `
      resource "aws_ssm_parameter" "this" {
        name           = "/bench/\${var.name}"
        type           = "String"
        insecure_value = var.upstream
        overwrite      = true
      }
      output "id" { value = aws_ssm_parameter.this.arn }`,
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

export function writeStack(name, folder, endpoint) {
  const { provider, required, config, module, components } = describe(name, endpoint);
  const blocks = components.map(
    ({ id, above }) => `
      component "${id}" {
        source    = "./module"
        inputs    = { name = "${id}", upstream = ${above ? `component.${above}.id` : '"top"'} }
        providers = { ${provider} = provider.${provider}.this }
      }`,
  );
  const providerBlock = `provider "${provider}" "this" {\nconfig {${config}\n}\n}`;
  write(folder, 'module/main.tf', module);
  write(folder, 'main.tfcomponent.hcl', [required, providerBlock, ...blocks].join('\n'));
  write(folder, 'main.tfdeploy.hcl', 'deployment "bench" {}');
}

export function writeUnits(name, folder, endpoint) {
  const { provider, config, module, components } = describe(name, endpoint);
  for (const { id, above } of components) {
    const dependency = `dependency "above" {\nconfig_path = "../${above}"\nmock_outputs = { id = "mock" }\n}\n`;
    const inputs = `inputs = { name = "${id}", upstream = ${above ? 'dependency.above.outputs.id' : '"top"'} }`;
    write(folder, `${id}/main.tf`, `${module}\nprovider "${provider}" {${config}\n}`);
    write(folder, `${id}/terragrunt.hcl`, (above ? dependency : '') + inputs);
  }
}

function describe(name, endpoint) {
  const { provider, layers, width, resources = 1 } = WORKLOADS[name];
  const { requirement, config = () => '', body } = PROVIDERS[provider];
  const required = `required_providers {\n${provider} = { ${requirement} }\n}`;
  const more =
    resources > 1 ? `resource "terraform_data" "more" {\ncount = ${resources - 1}\ninput = count.index\n}` : '';
  const variables = 'variable "name" { type = string }\nvariable "upstream" { type = string }';
  const components = Array.from({ length: layers * width }, (_, index) => {
    const [layer, column] = [Math.floor(index / width), index % width];
    return { id: `c${layer}_${column}`, above: layer > 0 && `c${layer - 1}_${column}` };
  });
  const module = [`terraform {\n${required}\n}`, variables, body, more].join('\n');
  return { provider, required, config: config(endpoint), module, components };
}

function write(folder, name, text) {
  mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
  writeFileSync(path.join(folder, name), `${text}\n`);
}
