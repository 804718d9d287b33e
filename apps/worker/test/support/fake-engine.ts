import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryDirectory } from '../../../../test/support/stack-files.js';
import { tools } from '../../../../test/support/tools.js';

/** Terraform, except for a command that the component's module has a script for, such as `apply.sh`. */
export function fakeEngine(): string {
  const path = join(temporaryDirectory(), 'engine');
  const script = `#!/bin/sh
    STATE=$HOME/../state
    state() { printf '{"version":4,"serial":%s,"lineage":"%s","resources":[]}' "$1" "\${2:-ours}"; }
    await() { until [ -e "$1" ]; do sleep 0.02; done; }
    [ -f "../app/$1.sh" ] && { . "../app/$1.sh"; exit; }
    exec ${tools.terraform} "$@"`;
  writeFileSync(path, script, { mode: 0o755 });
  return path;
}
