import type { NamedValue } from '#contracts';
import { type Value, valueFromJson } from '#hcl';
import { type Configuration, type DeploymentBlock, loadConfiguration } from '#stacks';
import { block, type Files, treeOf } from '../../stacks/test/support.js';

export { AWS, block, echo, output, variable } from '../../stacks/test/support.js';

const MODULES = {
  'echo/main.tf': `
    variable "value" { default = null }
    variable "token" {
      default   = null
      ephemeral = true
    }
    output "value" { value = var.value }
    output "other" { value = "other" }
    output "lease" {
      value     = var.token
      ephemeral = true
    }`,
  'login/main.tf': 'variable "password" { sensitive = true }',
  'bucket/main.tf': 'resource "aws_s3_bucket" "this" {}',
};

export const deployment = (...lines: string[]) => block('deployment "dev"', ...lines);

/** A valid stack with the modules `./echo`, `./login` and `./bucket`, and its deployment `dev`. */
export function loadStack(
  components: string,
  deployments = deployment(),
  files: Files = {},
): { configuration: Configuration; deployment: DeploymentBlock } {
  const tree = treeOf({ ...MODULES, 'main.tfcomponent.hcl': components, 'main.tfdeploy.hcl': deployments, ...files });
  const { configuration, diagnostics } = loadConfiguration({ tree });
  const errors = diagnostics.filter(({ severity }) => severity === 'error');
  if (errors.length > 0) throw new Error(errors.map(({ summary, detail }) => `${summary}: ${detail}`).join('\n'));
  return { configuration, deployment: configuration.deployments.deployments.get('dev')! };
}

export const UNKNOWN = Symbol('unknown');

/** A value from JSON, in which `UNKNOWN` stands for a string that is known only after the apply. */
export function value(json: unknown): Value {
  if (json === UNKNOWN) return { kind: 'unknown', type: 'string' };
  if (Array.isArray(json)) return { kind: 'tuple', items: json.map(value) };
  if (typeof json !== 'object' || json === null) return valueFromJson(json, 'dynamic');
  return { kind: 'object', entries: Object.entries(json).map(([key, member]) => [key, value(member)]) };
}

export function named(values: Record<string, unknown>, sensitive = false): NamedValue[] {
  return Object.entries(values).map(([name, json]) => ({ name, value: value(json), sensitive }));
}

export function fileText({ rootModule }: { rootModule: { files: { path: string; text: string }[] } }, path: string) {
  return rootModule.files.find((file) => file.path === path)!.text;
}
