import { readFileSync } from 'node:fs';
import path from 'node:path';
import { unpackSavedPlan } from '../../../apps/worker/src/jobs/saved-plan-format.js';
import type { Component, Definition } from '../../../apps/worker/test/support/component.js';
import { PLATFORM } from '../../../libs/providers/src/address.js';
import { repository } from '../../support/cli.js';
import { descendantsOf } from '../../support/process.js';
import { writeStackFiles } from '../../support/stack-files.js';
import { tools } from '../../support/tools.js';

const PROGRAM = path.join(import.meta.dirname, 'probe-provider.mjs');

/** What a worker needs to run acme/probe, and acme/needy, which works only after it was asked for its schema. */
export async function probeSettings() {
  const packages = ['probe', 'needy'].map((name) => [
    `registry.terraform.io/acme/${name}/1.0.0/${PLATFORM}/terraform-provider-${name}`,
    `#!/bin/sh\nexec ${process.execPath} ${PROGRAM} ${name}\n`,
  ]);
  // An engine that starts a provider would otherwise expect a certificate of it.
  process.env.TF_DISABLE_PLUGIN_TLS = '1';
  return {
    providerMirror: await writeStackFiles(Object.fromEntries(packages)),
    sandboxPaths: [tools.terraform, tools.tofu, process.execPath, PROGRAM, path.join(repository, 'node_modules')],
    passEnv: ['TF_DISABLE_PLUGIN_TLS'],
  };
}

/** A component that needs one provider. */
export function using(source: string, { module, root = '', ...rest }: Definition): Definition {
  const required = `terraform {\n required_providers {\n ${path.basename(source)} = { source = "${source}" }\n}\n}\n`;
  const providers = [{ source, constraints: [] }];
  return { ...rest, module: required + module, root: required + root, rootModule: { providers } };
}

/** The providers that the gateway served to the component's last saved plan. */
export const servedTo = ({ stored }: Component) => unpackSavedPlan(stored.bundle!).served;

export function runningProbes(): number[] {
  return descendantsOf(process.pid, path.basename(process.execPath)).filter((pid) =>
    readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(PROGRAM),
  );
}
