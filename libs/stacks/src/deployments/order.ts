import type { Block } from '#hcl';
import type { Report } from '../diagnostics.js';
import { argument, lastLabel } from '../loading/body.js';
import type { Constants } from '../loading/constants.js';
import { blockNamedBy } from './approval.js';

export function decodeDependsOn(
  block: Block,
  deployments: ReadonlyMap<string, Block>,
  constants: Constants,
  report: Report,
): string[] {
  const written = argument(block, 'depends_on');
  if (!written) return [];
  const list = constants.follow(written);
  if (list.kind !== 'tuple') {
    report.error(list, 'Invalid depends_on argument', '"depends_on" must be a list, such as [deployment.staging].');
    return [];
  }
  const named = list.items.flatMap(
    (item) => blockNamedBy(constants.follow(item), 'deployment', deployments, report) ?? [],
  );
  return [...new Set(named.map(lastLabel))];
}
