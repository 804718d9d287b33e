import { readdirSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { temporaryDirectory, writeStackFiles } from '../support/stack-files.js';
import { tools } from '../support/tools.js';

/** A stack of one component, which may use the `local` provider. */
export function stackOf(module: string) {
  return writeStackFiles({
    'main.tfcomponent.hcl': `
      required_providers {
        local     = { source = "hashicorp/local" }
        terraform = { source = "terraform.io/builtin/terraform" }
      }
      provider "local" "this" {}
      provider "terraform" "this" {}
      component "app" {
        source    = "./app"
        providers = { local = provider.local.this, terraform = provider.terraform.this }
      }
      output "found" {
        type  = any
        value = component.app.found
      }`,
    'main.tfdeploy.hcl': 'deployment "test" {}',
    'app/main.tf': module,
  });
}

/** A data source, so the script runs while planning. */
export const atPlan = (name: string, script: string) => `
  data "local_command" "${name}" {
    command   = "sh"
    arguments = ["-c", ${JSON.stringify(script)}]
  }`;

export const atApply = (script: string) => `
  resource "terraform_data" "script" {
    provisioner "local-exec" { command = ${JSON.stringify(script)} }
  }`;

/** Root becomes an ordinary user without capabilities who can still reach the checkout. */
export function asOrdinaryUser(program: string, args: string[]): [string, string[]] {
  if (process.getuid!() !== 0) return [program, args];
  return ['unshare', ['--map-user=1000', '--map-group=1000', program, ...args]];
}

/** A folder with the system's programs and the sandbox's, but for one. */
export function pathWithout(missing: string) {
  const folder = temporaryDirectory();
  const system = readdirSync('/usr/bin').map((name) => path.join('/usr/bin', name));
  const programs = new Map([...system, tools.bwrap, tools.pasta].map((program) => [path.basename(program), program]));
  for (const [name, program] of programs) if (name !== missing) symlinkSync(program, path.join(folder, name));
  return folder;
}
