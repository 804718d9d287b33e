import { describe, expect, it } from 'vitest';
import type { ComponentProgress } from '#contracts';
import { layOut } from '../src/graph/layout.js';
import { covers, cutInTheMiddle, nameAndKeys, nodesOf } from '../src/graph/nodes.js';
import { timeScale } from '../src/jobs/time-scale.js';

const planned = (component: string, ...dependsOn: string[]): ComponentProgress => ({
  component,
  status: 'planned',
  dependsOn,
});
const instances = (block: string, count: number, ...dependsOn: string[]) =>
  Array.from({ length: count }, (_, index) => planned(`${block}["k\\"]${index}"]`, ...dependsOn));

function drawn(components: ComponentProgress[]) {
  const { nodes, edges } = layOut(nodesOf(components));
  const columns = [...new Set(nodes.map(({ x }) => x))].map((left) =>
    nodes.filter(({ x }) => x === left).map(({ id }) => id),
  );
  return { columns, edges: edges.map(({ from, to }) => `${from.id}>${to.id}`) };
}

describe('the component graph', () => {
  it('puts a component after all that it depends on, and draws no line that others imply', () => {
    expect(drawn([planned('app', 'db', 'net'), planned('db', 'net'), planned('net'), planned('dns', 'gone')])).toEqual({
      columns: [['dns', 'net'], ['db'], ['app']],
      edges: ['net>db', 'db>app'],
    });
  });

  it('puts a deferred block after all that is planned now', () => {
    const late: ComponentProgress = { component: 'late', status: 'deferred' };
    expect(drawn([late, planned('a'), planned('b', 'a')]).columns).toEqual([['a'], ['b'], ['late']]);
  });

  it('draws a block of many instances as one node, which selects them all', () => {
    const many = instances('shard', 7, 'net');
    const components = [planned('net'), ...many, planned('app', ...many.map(({ component }) => component))];
    expect(drawn(components).edges).toEqual(['net>shard[*]', 'shard[*]>app']);
    expect(components.filter(({ component }) => covers('shard[*]', component))).toEqual(many);
    expect(drawn(instances('shard', 6)).columns[0]).toHaveLength(6);
  });

  it('lets a deferred block select the instances that it becomes, and no namesake', () => {
    const all = ['component.a["k"]', 'component.ab', 'stack.a["k"].component.b'];
    expect(all.filter((each) => covers('component.a', each))).toEqual([all[0]]);
    expect(all.filter((each) => covers('stack.a', each))).toEqual([all[2]]);
  });

  it('keeps the keys of a long address in sight', () => {
    expect(nameAndKeys('component.app["eu"]', 20)).toEqual(['app["eu"]', '']);
    expect(nameAndKeys('stack.region["eu"].component.app[0]', 20)).toEqual(['stack.region.component.app', '["eu"][0]']);
    expect(cutInTheMiddle('["production-eu-1"]', 11)).toBe('["pro…u-1"]');
  });

  it('draws blocks whose instances depend on each other both ways', () => {
    const components = [...instances('a', 7), ...instances('b', 7)];
    components.push(planned('a["x"]', components[7]!.component), planned('b["x"]', components[0]!.component));
    expect(drawn(components).columns.flat().sort()).toEqual(['a[*]', 'b[*]']);
  });
});

describe('the timeline', () => {
  it('leaves out the time in which there was no job', () => {
    const scale = timeScale([
      { queued: 9000, ended: 9050 },
      { queued: 0, ended: 30 },
      { queued: 10, ended: 50 },
    ]);
    expect([0, 25, 50, 9000, 9050].map(scale)).toEqual([0, 0.25, 0.5, 0.5, 1]);
  });
});
