import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeValue } from '#hcl';
import type { State } from '#tfstate';
import { outputsOfState } from '../state-records.js';

const FILE = 'kept_outputs_override.tf';

/**
 * Until it is disposed of, plans in this root module leave these outputs as the state has them. A partial plan would
 * compute them from some of a resource's instances, or fail on a missing one.
 */
export function keepOutputs(root: string, names: readonly string[], state: State | undefined): Disposable {
  const stored = new Map((state ? outputsOfState(state) : []).map((output) => [output.name, output]));
  const blocks = names.map((name) => {
    const output = stored.get(name);
    const value = output ? writeValue(output.value) : 'null';
    return `output "${name}" {\n${output?.sensitive ? 'sensitive = true\n' : ''}value = ${value}\n}\n`;
  });
  const path = join(root, FILE);
  // Exclusively, so that it follows no link that the first plan's programs left.
  writeFileSync(path, blocks.join(''), { flag: 'wx', mode: 0o600 });
  return { [Symbol.dispose]: () => rmSync(path, { force: true }) };
}
