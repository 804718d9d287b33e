import { posix } from 'node:path';
import { type Module, modulesUnder } from '#stacks';
import type { Edit } from './code.js';
import { directoryOf } from './module-tree.js';
import type { Program } from './program.js';

/* Terraform's `terraform.applying` is false while it applies a destroy, when a login would give its read credential. */

const VARIABLE = 'stackd_applying';

/** Hands the job's phase down a module tree. Gives the argument for its call, and the edits that read it. */
export function passApplying(program: Program, root: Module): { argument: string; edits: Edit[] } | undefined {
  const modules = [...modulesUnder([root])];
  const reads = modules.flatMap(({ applyingReads }) => applyingReads);
  if (reads.length === 0) return undefined;

  for (const { folder, calls } of modules) {
    const path = posix.join(directoryOf(program, folder), VARIABLE);
    // The default is for a module that the job's own component calls too.
    program.addFile(`${path}.tf`, `variable "${VARIABLE}" {\nephemeral = true\ndefault = false\n}\n`);
    const overrides = calls.map(({ name }) => `module "${name}" {\n${VARIABLE} = var.${VARIABLE}\n}\n`);
    if (overrides.length > 0) program.addFile(`${path}_override.tf`, overrides);
  }
  return {
    argument: `${VARIABLE} = ${program.ephemeralVariable({ kind: 'applying' })}`,
    edits: reads.map((span) => ({ span, text: `(terraform.applying || var.${VARIABLE})` })),
  };
}
