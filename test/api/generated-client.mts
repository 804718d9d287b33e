// Type-checked and run beside the client that a generator writes from /openapi.json.
import { readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { client } from './sdk/client.gen.js';
import * as api from './sdk/index.js';

client.setConfig({ baseUrl: process.env['STACKD_URL'], auth: process.env['STACKD_TOKEN'] });
const always = { throwOnError: true } as const;
const path = { stack: 'generated' };

await api.stacksCreate({ ...always, body: { name: path.stack } });
const uploaded = await api.configurationsUpload({ ...always, path, body: new Blob([readFileSync('upload.tar.gz')]) });
const body: api.StartRuns = { configurationId: uploaded.data.id, operation: 'apply' };
const started = await api.runsStart({ ...always, path, body });

for (const { id } of started.data.runs) {
  const ofRun = { ...always, path: { run: id } };
  let run: api.Run;
  while (!(run = (await api.runsGet(ofRun)).data).finishedAt) {
    if (run.status === 'awaiting_approval') await api.runsApprove({ ...ofRun, body: { round: run.rounds } });
    await setTimeout(200);
  }
  const plan: api.RoundPlan = (await api.runsPlan(ofRun)).data;
  console.log(run.status, plan.counts.add);
}

// @ts-expect-error The types are the API's own, not `any`.
export const unknownOperation: api.StartRuns['operation'] = 'launch';
