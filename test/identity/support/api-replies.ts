import { isFinal } from '#contracts';
import { collect } from '../../support/cli.js';
import type { Server } from './examples.js';
import type { Place } from './places.js';

/** The admin's replies to every GET route in the OpenAPI document, for every stack, run, job and so on. */
export function apiReplies({ url, token, client }: Server): Place {
  const get = async (route: string) =>
    (await fetch(url + route, { headers: { authorization: `Bearer ${token}` } })).text();

  async function* repliesAbout(stack: string): AsyncIterable<[string, string]> {
    const runs = await collect(client.runs(stack));
    const jobs = (await Promise.all(runs.map(({ id }) => collect(client.jobs(id))))).flat();
    const deployments = await collect(client.deployments(stack));
    const members: Record<string, string[]> = {
      stacks: [stack],
      runs: runs.map(({ id }) => id),
      jobs: jobs.map(({ id }) => id),
      configurations: runs.map(({ configurationId }) => configurationId),
      deployments: deployments.map(({ name }) => name),
      'variable-sets': (await collect(client.variableSets())).map(({ id }) => id),
    };
    const filled = (route: string): string[] => {
      const [, collection, parameter] = /([\w-]+)\/(\{\w+\})/.exec(route) ?? [];
      return parameter ? (members[collection!] ?? []).flatMap((id) => filled(route.replace(parameter, id))) : [route];
    };
    const components = deployments.flatMap((each) => each.components.map(({ address }) => `?component=${address}`));

    for (const [route, methods] of Object.entries<any>(JSON.parse(await get('/openapi.json')).paths)) {
      // A stream of events ends only with its run.
      const isEndless = route.endsWith('/events') && !runs.every(({ status }) => isFinal(status));
      if (!methods.get || isEndless) continue;
      for (const query of route.endsWith('/state') ? components : ['']) {
        for (const each of filled(route)) yield [route, await get(each + query)];
      }
    }
  }
  return async function* () {
    for await (const { name } of client.stacks()) yield* repliesAbout(name);
  };
}
