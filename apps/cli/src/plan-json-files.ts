import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { PLAN_JSON_SUFFIX, planJsonName, type RoundPlan, type Run, type StackdClient } from '#contracts';

/** Writes `FOLDER/DEPLOYMENT/COMPONENT.tfplan.json` for each planned component, and gives the number of files. */
export async function writePlanJson(client: StackdClient, top: string, run: Run, plan?: RoundPlan): Promise<number> {
  const folder = join(top, run.deployment);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  // A scanner would take an earlier plan's files for this one's, even if this one failed.
  for (const name of await readdir(folder)) {
    if (/^(component|stack)\./.test(name) && name.endsWith(PLAN_JSON_SUFFIX)) await rm(join(folder, name));
  }
  const taken = new Set<string>();
  for (const { component } of plan?.components ?? []) {
    let name = planJsonName(component);
    // Some file systems ignore case.
    for (let count = 2; taken.has(name.toLowerCase()); count++)
      name = planJsonName(component).replace(/(?=\.tfplan\.json$)/, `-${count}`);
    taken.add(name.toLowerCase());
    const json = await client.planJson(run.id, { component, round: plan?.round });
    await writeFile(join(folder, name), `${json}\n`, { mode: 0o600 });
  }
  return taken.size;
}
