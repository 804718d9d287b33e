// Usage: node apply.mjs FOLDER STACK DEPLOYMENT, with STACKD_URL and STACKD_TOKEN set.
import { isProblem, packUpload, StackdClient } from 'stackd/client';

const [folder, stack, deployment] = process.argv.slice(2);
const client = new StackdClient({ url: process.env.STACKD_URL ?? '', token: process.env.STACKD_TOKEN });

await client.createStack({ name: stack }).catch((error) => {
  if (!isProblem(error, 'already_exists')) throw error;
});
const { id: configurationId } = await client.upload(stack, await packUpload(folder));
const { runs } = await client.startRuns(stack, { configurationId, operation: 'apply', deployments: [deployment] });
const [{ id }] = runs;

for await (const { round, counts } of client.plansToApprove(id)) {
  console.log(`Round ${round}: ${counts.add} to add, ${counts.change} to change, ${counts.remove} to destroy`);
  if (counts.remove === 0) await client.approve(id, { round });
  else await client.discard(id, { round, comment: 'This script destroys nothing.' });
}

const { status, diagnostics } = await client.run(id);
console.log(`The run is ${status}.`);
for (const { summary, detail } of diagnostics) console.error(`${summary}: ${detail}`);
if (status !== 'applied') process.exitCode = 1;
