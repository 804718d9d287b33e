import type { ReactNode } from 'react';
import { RunStatus } from '#contracts';
import { DriftChecksSwitch, RunList } from '../runs/runs-table.js';
import { Page } from '../ui/page.js';
import { useParameter } from '../ui/parameters.js';
import { StackFilter } from '../ui/stack-filter.js';
import { statusText } from '../ui/status.js';

export function RunsPage(): ReactNode {
  const [stack] = useParameter('stack');
  const [asked, setStatus] = useParameter('status');
  const status = RunStatus.safeParse(asked).data;
  const filters = (
    <>
      <DriftChecksSwitch />
      <StackFilter />
      <select aria-label="Status" value={status ?? ''} onChange={({ target }) => setStatus(target.value)}>
        <option value="">Any status</option>
        {RunStatus.options.map((each) => (
          <option key={each} value={each}>
            {statusText(each)}
          </option>
        ))}
      </select>
    </>
  );
  return (
    <Page title="Runs" actions={filters}>
      <RunList filter={{ stack: stack || undefined, status }} />
    </Page>
  );
}
