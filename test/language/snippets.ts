import type { Value } from '#hcl';

/** A module with one resource. `id` is unknown until it is applied, and `value` is known at once. */
export const ECHO = `
variable "value" { default = null }
resource "terraform_data" "this" { input = var.value }
output "id" { value = terraform_data.this.id }
output "value" { value = var.value }
`;

/** A stack with the module `./echo` and one deployment, `test`. */
export function stackOf(components: string, others: Record<string, string> = {}) {
  return {
    'main.tfcomponent.hcl': components,
    'main.tfdeploy.hcl': 'deployment "test" {}',
    'echo/main.tf': ECHO,
    ...others,
  };
}

export function echo(name: string, value = '"x"', more = '') {
  return `component "${name}" {\n  source = "./echo"\n  inputs = { value = ${value} }\n  ${more}\n}\n`;
}

export function output(name: string, value: string, type = 'string') {
  return `output "${name}" {\n  type = ${type}\n  value = ${value}\n}\n`;
}

export function variable(name: string, more = '') {
  return `variable "${name}" {\n  type = string\n  ${more}\n}\n`;
}

export function removed(from: string, more = '', source = './echo') {
  return `removed {\n  from = ${from}\n  source = "${source}"\n  ${more}\n}\n`;
}

export function moved(from: string, to: string, more = '') {
  return `moved {\n  from = ${from}\n  to = ${to}\n  ${more}\n}\n`;
}

export function requiring(...types: string[]) {
  return `required_providers {\n${types.map((type) => `  ${type} = { source = "hashicorp/${type}" }\n`).join('')}}\n`;
}

/** For a scripted worker. A for_each has one key, unknown while it reads a value that only an apply gives. */
export function keysOnceApplied(rootModule: string): Value {
  const keys: Value = rootModule.includes('templatefile(')
    ? { kind: 'unknown', type: 'dynamic' }
    : { kind: 'tuple', items: [{ kind: 'string', value: 'key' }] };
  return {
    kind: 'object',
    entries: [
      ['keys', keys],
      ['sensitive', { kind: 'bool', value: false }],
    ],
  };
}
