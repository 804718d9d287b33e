import { listOf, quoted, type Report } from '../diagnostics.js';
import type { DeploymentBlock, DeploymentDeclarations, GroupBlock } from '../model.js';
import { stronglyConnected } from './graph.js';

/** Reports whatever would keep a deployment waiting for ever. */
export function checkOrder({ deployments }: DeploymentDeclarations, report: Report): void {
  const all = [...deployments.values()];
  const dependenciesOf = ({ dependsOn }: DeploymentBlock): DeploymentBlock[] =>
    dependsOn.flatMap((name) => deployments.get(name) ?? []);
  for (const block of all.filter(({ destroy }) => !destroy)) {
    for (const { name } of dependenciesOf(block).filter(({ destroy }) => destroy)) {
      const detail = `Deployment "${name}" has destroy = true, so it never applies this configuration. Take it out of depends_on.`;
      report.error(block.header, 'Dependency is being destroyed', detail);
    }
  }

  const cycles = cyclesAmong(all, dependenciesOf);
  for (const [first, ...others] of cycles) {
    const problem =
      others.length === 0
        ? `Deployment "${first.name}" depends on itself`
        : `Deployments ${namesOf([first, ...others])} depend on each other`;
    report.error(
      first.header,
      'Dependency cycle',
      `${problem}, so there is nowhere to start. Remove one of the references.`,
    );
  }
  if (cycles.length > 0) return;

  const ahead = predecessors(all);
  const waitsFor = (block: DeploymentBlock): DeploymentBlock[] => [
    ...dependenciesOf(block),
    ...(ahead.get(block) ?? []),
  ];
  for (const cycle of cyclesAmong(all, waitsFor)) {
    const detail =
      `Deployments ${namesOf(cycle)} would wait for each other, since a group rolls out in the order in which its ` +
      'deployments are declared. Declare each after those that it depends on. Files are read in the order of their names.';
    report.error(cycle[0].header, 'Dependency against the order of a group', detail);
  }
}

type Cycle = [DeploymentBlock, ...DeploymentBlock[]];

function cyclesAmong(all: DeploymentBlock[], edgesOf: (block: DeploymentBlock) => DeploymentBlock[]): Cycle[] {
  return stronglyConnected(all, edgesOf).flatMap(([first, ...others]): Cycle[] =>
    first && (others.length > 0 || edgesOf(first).includes(first)) ? [[first, ...others]] : [],
  );
}

/** Without a failure tolerance, a group's deployments do not take turns. */
function predecessors(all: DeploymentBlock[]): Map<DeploymentBlock, DeploymentBlock[]> {
  const last = new Map<GroupBlock, DeploymentBlock[]>();
  const ahead = new Map<DeploymentBlock, DeploymentBlock[]>();
  for (const block of all) {
    if (block.group?.failureTolerance === undefined) continue;
    ahead.set(block, last.get(block.group) ?? []);
    last.set(block.group, [block]);
  }
  return ahead;
}

function namesOf(blocks: DeploymentBlock[]): string {
  return listOf(blocks.map(({ name }) => quoted(name)));
}
