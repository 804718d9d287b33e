import { setTimeout as sleep } from 'node:timers/promises';
import pTimeout from 'p-timeout';
import type { EngineName, Hold, Run, StackdClient } from '#contracts';
import { isAlive } from '../support/process.js';
import { DrivenStack, importBlock, until } from '../support/runs.js';
import { settled } from '../support/stacks.js';
import { applyingEngines } from './engines.js';
import type { World } from './world.js';

export const COMPONENTS = ['component.first', 'component.second'];

const STUCK_AFTER_MS = 240_000;
/** How long the operator gives a lost worker to come back, and then its state to arrive. */
const PATIENCE_MS = { worker: 30_000, state: 1500 };

/**
 * One stack that is applied over and over, each time with one more of each resource, and always with a second approved
 * run queued. It also plays the operator, who knows only what a hold names.
 */
export class Workload {
  readonly runIds: string[] = [];
  /** How each hold ended. */
  readonly holds: string[] = [];
  readonly #open: string[] = [];
  /** By component, until a run has applied them. */
  #imports: Record<string, string> = {};
  /** The runs whose configurations lack some of those blocks. */
  readonly #withoutImports = new Set<string>();

  private constructor(
    readonly stack: DrivenStack,
    private readonly world: World,
  ) {}

  static async create(client: StackdClient, world: World, name: string, engine: EngineName) {
    await client.createStack({ name, engine });
    return new Workload(new DrivenStack(client, name), world);
  }

  /** Sees the oldest run to its end, with this many started. Gives it as it stood if it was taken for stuck. */
  async applyNext(queued = 2) {
    while (this.#open.length < queued && (await this.#start()));
    const id = this.#open.shift()!;
    const fallback = () => this.stack.client.run(id);
    const run = await pTimeout(this.#follow(id), { milliseconds: STUCK_AFTER_MS, fallback });
    if (run.status === 'applied' && !this.#withoutImports.has(id)) this.#imports = {};
    if (run.hold) await this.#mend();
    return run;
  }

  async finishQueued() {
    while (this.#open.length > 0) await this.applyNext(0);
  }

  /** False if the run before it has put the deployment on hold already. */
  async #start() {
    await this.stack.upload(this.#files(this.runIds.length + 1));
    const id = await this.stack.start().catch((error) => {
      if (error.code !== 'deployment_held') throw error;
    });
    if (id) for (const list of [this.runIds, this.#open]) list.push(id);
    return Boolean(id);
  }

  async #follow(id: string): Promise<Run> {
    const { client } = this.stack;
    const run = await settled(client, { id });
    if (run.status !== 'awaiting_approval') return run;
    const decide = (how: 'approve' | 'discard'): Promise<unknown> =>
      client[how](id, { round: 1 }).catch((error) => {
        // The next run can pass one that waits, and put the deployment on hold.
        if (how === 'approve' && error.code === 'deployment_held') return decide('discard');
        // A decision whose server died may have been stored, and its repeat is then refused.
        if (!['plan_stale', 'not_awaiting_approval'].includes(error.code)) throw error;
        return undefined;
      });
    await decide(this.#withoutImports.has(id) ? 'discard' : 'approve');
    return settled(client, { id }, 2);
  }

  /** Imports what exists of the named objects, or every other time deletes it. */
  async #mend() {
    const hold = await this.#lastingHold();
    if (!hold) return void this.holds.push('by itself');
    const imports = this.holds.filter((how) => how !== 'by itself').length % 2 === 0;
    for (const { component, address } of hold.atRisk) {
      const label = `${this.stack.name}/${component}/${address}`;
      const mark = this.world.marks.findLast((each) => each.label === label && each.deletedAt === undefined);
      // An import block does nothing where the state still has the object that was being replaced.
      const recorded = await this.stack.recorded({ component }).catch(() => ({}) as Record<string, string>);
      if (!mark || recorded[address]?.replace('!', '') === mark.id) continue;
      if (!imports || address in recorded) await this.world.delete(mark);
      else {
        this.#imports[component] = (this.#imports[component] ?? '') + importBlock(address, mark.id);
        for (const id of this.#open) this.#withoutImports.add(id);
      }
    }
    this.holds.push(imports ? 'after importing' : 'after deleting');
    await this.stack.resume();
  }

  async #lastingHold(): Promise<Hold | null> {
    const deadline = Date.now() + PATIENCE_MS.worker;
    const mayBeRunning = async () => ((await this.stack.hold())?.mayBeRunning.length ?? 0) > 0;
    while (Date.now() < deadline && (await mayBeRunning())) await sleep(250);
    if (await mayBeRunning()) {
      const suspects = applyingEngines();
      await until(() => !suspects.some(({ pid }) => isAlive(pid)));
    }
    await sleep(PATIENCE_MS.state);
    return this.stack.hold();
  }

  #files(count: number) {
    const { name } = this.stack;
    const marking = (component: string, resource: string, body = '') =>
      this.world.cloud.resource(resource, {
        label: `${name}/component.${component}/terraform_data.${resource}[\${count.index}]`,
        body: `count = ${count}\n${body}`,
      });
    return {
      'main.tfcomponent.hcl': `
        ${this.world.provider}
        component "first" { source = "./first" }
        component "second" {
          source    = "./second"
          inputs    = { upstream = component.first.newest }
          providers = { vault = provider.vault.this }
        }`,
      'main.tfdeploy.hcl': 'deployment "dev" {}',
      'first/main.tf': `
        ${marking('first', 'a')}
        ${marking('first', 'b', 'input = terraform_data.a[count.index].id')}
        output "newest" { value = terraform_data.b[${count - 1}].id }
        ${this.#imports['component.first'] ?? ''}`,
      'second/main.tf': `
        variable "upstream" {}
        ${marking('second', 'a')}
        resource "vault_policy" "b" {
          count      = ${count}
          name       = "${name}--second--\${count.index}"
          policy     = "# nothing"
          depends_on = [terraform_data.a]
        }
        output "upstream" { value = var.upstream }
        ${this.#imports['component.second'] ?? ''}`,
    };
  }
}
