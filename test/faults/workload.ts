import { setTimeout as sleep } from 'node:timers/promises';
import pTimeout from 'p-timeout';
import type { EngineName, StackdClient } from '#contracts';
import type { Cloud } from '../support/cloud.js';
import { component, DrivenStack } from '../support/runs.js';
import { settled } from '../support/stacks.js';

export const COMPONENTS = ['component.first', 'component.second'];

const STUCK_AFTER_MS = 150_000;

/** One stack that is applied over and over, each time with one more pair of resources in each component. */
export class Workload {
  /** In order: the first is generation 1. */
  readonly runIds: string[] = [];

  private constructor(
    readonly stack: DrivenStack,
    private readonly cloud: Cloud,
  ) {}

  static async create(client: StackdClient, cloud: Cloud, name: string, engine: EngineName) {
    await client.createStack({ name, engine });
    return new Workload(new DrivenStack(client, name), cloud);
  }

  /** Gives the run as it ended, or as it stood when it was taken for stuck. */
  async applyNext() {
    const { client } = this.stack;
    await this.stack.upload(this.files(this.runIds.length + 1));
    const id = await this.stack.start();
    this.runIds.push(id);
    return pTimeout(settled(client, { id }), { milliseconds: STUCK_AFTER_MS, fallback: () => client.run(id) });
  }

  /** A mark's label says which run made which resource. */
  private files(generation: number) {
    const resource = (name: string, body: string) =>
      this.cloud.resource(name, {
        label: `${this.stack.name}/${generation}/component.\${var.name}/terraform_data.${name}[\${count.index}]`,
        body: `count = ${generation}\n${body}`,
      });
    return {
      'main.tfcomponent.hcl':
        component('first', 'inputs = { name = "first", upstream = "" }') +
        component('second', 'inputs = { name = "second", upstream = component.first.newest }'),
      'main.tfdeploy.hcl': 'deployment "dev" {}',
      'app/main.tf': `
        variable "name" {}
        variable "upstream" {}
        ${resource('a', '')}
        ${resource('b', 'input = terraform_data.a[count.index].id')}
        output "newest" { value = terraform_data.b[${generation - 1}].id }
        output "upstream" { value = var.upstream }`,
    };
  }
}

/** Up to a second, as the resource's random id decides. */
export function creationTime({ id }: { id: string }) {
  return sleep(Number.parseInt(id.slice(0, 2), 16) * 4);
}
