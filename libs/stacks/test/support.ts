import { posix } from 'node:path';
import type { EngineName } from '#contracts';
import { loadConfiguration, type RemoteResolver, type SourceTree } from '#stacks';

export type Files = Record<string, string | Uint8Array>;

export function treeOf(files: Files): SourceTree {
  const paths = Object.keys(files);
  return {
    list(directory) {
      const exists = directory === '.' || paths.some((path) => path.startsWith(`${directory}/`));
      const inside = paths.filter((path) => posix.dirname(path) === directory);
      return exists ? inside.map((path) => posix.basename(path)) : undefined;
    },
    read: (path) => Buffer.from(files[path]!),
    missing: () => [],
  };
}

export function load(files: Files, resolveRemote?: RemoteResolver, engine?: EngineName) {
  const loaded = loadConfiguration({ tree: treeOf(files), resolveRemote, engine });
  return { ...loaded, diagnostics: loaded.diagnostics.filter(({ summary }) => summary !== 'No deployments') };
}

const ECHO = `
variable "value" { default = null }
variable "token" {
  default   = null
  ephemeral = true
}
output "value" { value = var.value }
output "secret" {
  value     = "s"
  sensitive = true
}
output "lease" {
  value     = var.token
  ephemeral = true
}`;

/** The module of a login component. */
export const SESSION = `
variable "name" { default = null }
variable "parent" {
  default   = null
  ephemeral = true
}
ephemeral "aws_eks_cluster_auth" "this" { name = var.name }
output "token" {
  value     = ephemeral.aws_eks_cluster_auth.this.token
  ephemeral = true
  sensitive = true
}
`;

/** The diagnostics of a stack that has the module `./echo` at hand, one line each. */
export function problems(components: string, files: Files = {}) {
  const { diagnostics } = load({ 'main.tfcomponent.hcl': components, 'echo/main.tf': ECHO, ...files });
  return diagnostics.map(({ severity, summary, detail }) => `${severity}: ${summary}: ${detail}`);
}

export const block = (header: string, ...lines: string[]) => `${header} {\n${lines.join('\n')}\n}\n`;
export const echo = (name: string, ...lines: string[]) => block(`component "${name}"`, 'source = "./echo"', ...lines);
export const variable = (name: string, ...lines: string[]) => block(`variable "${name}"`, 'type = string', ...lines);
export const output = (name: string, value: string, ...lines: string[]) =>
  block(`output "${name}"`, 'type = string', `value = ${value}`, ...lines);

export const AWS = block('required_providers', 'aws = { source = "hashicorp/aws", version = "~> 6.0" }');
