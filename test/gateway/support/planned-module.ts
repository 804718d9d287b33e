import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import {
  Engine,
  EngineLayout,
  type InstalledEngine,
  readChanges,
  readPlanFile,
  processContextOf,
  Transcript,
} from '#engine';
import { Gateway, linkProviders, PassedValidations, ProviderStore, SchemaCache, SocketFolder } from '#providers';
import { temporaryDirectory, writeStackFiles } from '../../support/stack-files.js';
import { tools } from '../../support/tools.js';

/** A root module with a child in `child`, whose providers the gateway serves. */
export async function plannedModule(installed: InstalledEngine, sources: string[] = [], mirror = tools.providerMirror) {
  const root = await writeStackFiles({ 'child/main.tf': 'resource "terraform_data" "inner" {}' });
  const layout = new EngineLayout(root, temporaryDirectory());
  layout.prepare([{ key: 'child', source: './child', directory: 'child' }]);
  const store = new ProviderStore({ directory: temporaryDirectory(), mirror });
  const requirements = sources.map((source) => ({ source, constraints: [] }));
  const providers = await store.provide({ engine: installed.name, requirements });
  linkProviders(providers, { rootDirectory: root, dataDirectory: layout.data });

  const place = {
    context: processContextOf({ layout, inside: layout }, []),
    sockets: new SocketFolder(),
    log: () => {},
  };
  const inEmptyDirectory = (_, work) => work(place);
  const schemas = new SchemaCache({ directory: temporaryDirectory(), environment: {}, inEmptyDirectory });
  const served = providers.map(async (provider) => {
    const schema = await schemas.schemaOf(provider);
    return { provider, answers: schema.cutTo(schema.types) };
  });
  const gateway = await Gateway.open(await Promise.all(served), place, new PassedValidations());
  onTestFinished(() => gateway.close());

  const transcript = new Transcript({ log: () => {}, resource: () => {} });
  const stop = { interrupt: new AbortController().signal, kill: new AbortController().signal };
  const engine = new Engine({ path: installed.path, context: place.context, providers: gateway, stop, transcript });
  const explain = () => Promise.reject(new Error(JSON.stringify(transcript.finish())));

  async function plan(text: string, mode: Parameters<Engine['plan']>[0] = 'normal') {
    writeFileSync(path.join(root, 'main.tf'), text);
    await engine.plan(mode, undefined).catch(explain);
    const zip = readFileSync(layout.planFile);
    const planned = readPlanFile(zip);
    return {
      ...planned,
      zip,
      schemas: engine,
      read: () => readChanges(planned.archive, installed, engine),
      show: () => engine.show(),
    };
  }
  return { root, stateFile: layout.stateFile, plan, apply: () => engine.apply(undefined).catch(explain) };
}
