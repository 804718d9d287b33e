import { statSync } from 'node:fs';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

const TIERS = ['e2e', 'db', 'unit'];

/** The files that take longest, in that order. A fresh clone has no record of times, and size says little of these. */
const LONGEST = [
  'test/conformance/conformance.',
  'test/packaging.',
  'test/console/runs.',
  'test/identity/vault.',
  'test/conformance/kubernetes.',
  'test/faults/random-faults.',
  'test/console/troubles.',
  'test/failures/lost-workers.',
  'test/failures/outages.',
  'test/operations/backup.',
  'test/network/daemons.',
  'test/failures/stopping.',
  'apps/cli/test/daemon/dev.',
  'test/identity/aws.',
  'test/identity/rotation.',
  'test/gateway/comparison.',
  'test/state/promotion.',
  'test/policy/gate.',
  'test/state/moves.',
  'test/git/following.',
  'apps/server/test/routes.',
  'apps/server/test/stalls.',
  'apps/cli/test/follow.',
  'libs/sources/test/write-archive.',
];

function rankOf({ project, moduleId }: TestSpecification) {
  const place = LONGEST.findIndex((name) => moduleId.includes(`/${name}`));
  return {
    tier: TIERS.indexOf(project.name),
    place: place < 0 ? LONGEST.length : place,
    size: statSync(moduleId).size,
  };
}

/** Leaves no long file to run alone at the end. A tier's files stay together, since only neighbours share a process. */
export class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    return files
      .map((file) => ({ file, ...rankOf(file) }))
      .sort((a, b) => a.tier - b.tier || a.place - b.place || b.size - a.size)
      .map(({ file }) => file);
  }
}
