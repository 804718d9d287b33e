import { expect, vi } from 'vitest';
import type { CreateStack, RunStatus, StackdClient, StartRuns } from '#contracts';
import { packUpload } from '#sources';
import { collect } from './cli.js';
import { gate, startCloud } from './cloud.js';
import { writeStackFiles } from './stack-files.js';

type Files = Record<string, string>;

/** Unlike `expect.poll`, this works in concurrent tests. */
export function until<Result>(ready: () => Result | Promise<Result>) {
  return vi.waitUntil(ready, { interval: 100, timeout: 100_000 });
}

export const component = (name: string, body = '') => `\ncomponent "${name}" {\n source = "./app"\n ${body}\n}\n`;

export const componentUsing = (provider: string, body = '') => `
  required_providers { ${provider} = { source = "hashicorp/${provider}" } }
  provider "${provider}" "this" {}
  ${component('app', `providers = { ${provider} = provider.${provider}.this }\n${body}`)}`;

export const importBlock = (address: string, id: string) => `import {\n  to = ${address}\n  id = "${id}"\n}\n`;

/** A stack with the component `app` and the deployment `dev`. */
export function oneComponent(module: string): Files {
  return {
    'main.tfcomponent.hcl': component('app'),
    'main.tfdeploy.hcl': 'deployment "dev" {}',
    'app/main.tf': module,
  };
}

/** As `oneComponent`, with an identity token in the module's `var.token`. */
export function oneComponentWithToken(module: string): Files {
  const variable = '\nvariable "token" {\n type = string\n ephemeral = true\n}\n';
  return {
    'main.tfcomponent.hcl': variable + component('app', 'inputs = { token = var.token }'),
    'main.tfdeploy.hcl': `
      identity_token "cloud" { audience = ["test"] }
      deployment "dev" { inputs = { token = identity_token.cloud.jwt } }`,
    'app/main.tf': variable + module,
  };
}

/** A stack with one configuration at a time, whose runs a test stops at a status of its choice. */
export class DrivenStack {
  readonly dev: { stack: string; deployment: string };
  configurationId = '';
  files: Files = {};

  constructor(
    readonly client: StackdClient,
    readonly name: string,
  ) {
    this.dev = { stack: name, deployment: 'dev' };
  }

  static async create(client: StackdClient, settings: CreateStack, files: Files) {
    await client.createStack(settings);
    const stack = new DrivenStack(client, settings.name);
    await stack.upload(files);
    return stack;
  }

  async upload(files: Files) {
    this.files = files;
    this.configurationId = (await this.client.upload(this.name, await packUpload(await writeStackFiles(files)))).id;
  }

  /** Applies without review, unless told otherwise. Gives the id of the first run. */
  async start(request: Partial<StartRuns> = {}, client = this.client) {
    const usual = { configurationId: this.configurationId, operation: 'apply', autoApprove: true } as const;
    return (await client.startRuns(this.name, { ...usual, ...request })).runs[0]!.id;
  }

  /** Gives the run once it has had this status, and fails if it ends without. */
  async reach(id: string, status: RunStatus) {
    for await (const event of this.client.events(id)) {
      if (event.type === 'run' && event.status === status) return this.client.run(id);
    }
    const run = await this.client.run(id);
    expect(run.status, JSON.stringify([run.reason, run.diagnostics])).toBe(status);
    return run;
  }

  async apply() {
    return this.reach(await this.start(), 'applied');
  }

  async plan() {
    return this.reach(await this.start({ operation: 'plan', autoApprove: false }), 'planned');
  }

  /** Gives the id of a run that waits for approval. */
  async propose() {
    return (await this.reach(await this.start({ autoApprove: false }), 'awaiting_approval')).id;
  }

  async hold() {
    return (await this.client.deployment(this.dev)).hold;
  }

  resume() {
    return this.client.resume(this.dev, { reason: 'Seen to.' });
  }

  async jobs(runId: string, kind?: string) {
    return (await collect(this.client.jobs(runId))).filter((job) => !kind || job.kind === kind);
  }

  /** Of all the run's jobs. */
  async log(runId: string) {
    return (await Promise.all((await this.jobs(runId)).map(({ id }) => this.client.log(id)))).join('');
  }

  /** The ids in a state, by address. A tainted one comes with a leading "!". */
  async recorded({ component = 'component.app', version }: { component?: string; version?: string } = {}) {
    const { resources } = JSON.parse(await this.client.state(this.dev, { component, version }));
    const entries = resources.flatMap(({ type, name, instances }) =>
      instances.map(({ index_key: key, status, attributes }) => [
        `${type}.${name}${key === undefined ? '' : `[${key}]`}`,
        `${status === 'tainted' ? '!' : ''}${attributes.id}`,
      ]),
    );
    return Object.fromEntries(entries) as Record<string, string>;
  }
}

/** A stack that creates `quick` and then `slow`, whose first creation lasts until `release`. */
export async function gatedStack(client: StackdClient, settings: CreateStack, filesOf = oneComponent) {
  const { open, opened } = gate();
  const isFirstSlow = (mark: object) => mark === cloud.marks.find(({ label }) => label === 'slow');
  const cloud = await startCloud((mark) => isFirstSlow(mark) && opened);
  const module = cloud.resource('quick') + cloud.resource('slow', { body: 'input = terraform_data.quick.id' });
  const stack = await DrivenStack.create(client, settings, filesOf(module));

  return Object.assign(stack, {
    cloud,
    release: open,
    /** Gives the id of a run whose engine is creating `slow`. */
    async startAndHold() {
      const id = await stack.start();
      for await (const event of client.events(id)) {
        if (event.type === 'resource' && event.address === 'terraform_data.slow') break;
      }
      await until(() => cloud.labels().includes('slow'));
      return id;
    },
    /** What the state should hold, going by the newest mark of each resource. */
    marked: () => Object.fromEntries(cloud.marks.map(({ label, id }) => [`terraform_data.${label}`, id])),
  });
}
