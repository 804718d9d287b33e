import { Hourglass } from 'lucide-react';
import { useMemo, useState, type ReactNode } from 'react';
import type { Deferral, Diff, OutputChange, RoundPlan } from '#contracts';
import { printable } from '#printable';
import { covers } from '../graph/nodes.js';
import { Notice } from '../ui/notice.js';
import { useParameter } from '../ui/parameters.js';
import { Empty, ShowMore } from '../ui/states.js';
import { Code, matches, plural } from '../ui/text.js';
import { changesByRisk, fateOf, type ListedChange } from './changes.js';
import { DiffView } from './diff-view.js';
import { ResourceCard } from './resource-card.js';

const CARDS_AT_ONCE = 30;
const DEFERRALS_AT_ONCE = 5;
const LEAVING = { destroy: 'will be destroyed.', forget: 'will be forgotten, and its resources left as they are.' };

export function PlanContents({ plan }: { plan: RoundPlan }): ReactNode {
  const [selection] = useParameter('component');
  const [filter] = useParameter('filter');
  const all = useMemo(() => ({ planned: changesByRisk(plan), drift: changesByRisk(plan, 'drift') }), [plan]);
  const isWanted = (component: string, more = ''): boolean =>
    covers(selection, component) && matches(`${component} ${more}`, filter);
  const wanted = (changes: ListedChange[]): ListedChange[] =>
    changes.filter(({ component, change }) => isWanted(component, `${change.address} ${fateOf(change).title}`));

  const [planned, drift] = [wanted(all.planned), wanted(all.drift)];
  const deferred = plan.deferred.filter(({ component }) => isWanted(component));
  // Beside changes to resources, a component's outputs or its going would only repeat them.
  const others = plan.components.filter(
    ({ component, changed, resources }) => changed && resources.length === 0 && isWanted(component),
  );
  const outputs = selection ? [] : plan.outputs.filter(({ name }) => matches(name, filter));
  if ((selection || filter) && [planned, drift, deferred, others, outputs].every(({ length }) => length === 0))
    return <Empty title="No change matches">Lift the filter, or try an action such as "replace".</Empty>;

  return (
    <>
      {planned.length < all.planned.length && (
        <p className="muted">
          Showing {planned.length} of {plural(all.planned.length, 'change')}.
        </p>
      )}
      {deferred.length > 0 && <Deferred deferred={deferred} round={plan.round} />}
      <InSteps items={planned} step={CARDS_AT_ONCE}>
        {({ key, ...listed }) => <ResourceCard key={key} {...listed} isDrift={false} />}
      </InSteps>
      <InSteps items={others} step={CARDS_AT_ONCE}>
        {({ component, mode, outputs: changed }) =>
          mode === 'normal' ? (
            <OutputChanges key={component} of={<Code>{component}</Code>} outputs={changed} />
          ) : (
            <Notice key={component} tone="warning">
              <Code>{component}</Code> {LEAVING[mode]}
            </Notice>
          )
        }
      </InSteps>
      <OutputChanges of="the stack" outputs={outputs} />
      {drift.length > 0 && <h3>Changed outside stackd since the last apply</h3>}
      <InSteps items={drift} step={CARDS_AT_ONCE}>
        {({ key, ...listed }) => <ResourceCard key={key} {...listed} isDrift />}
      </InSteps>
    </>
  );
}

function Deferred({ deferred, round }: { deferred: Deferral[]; round: number }): ReactNode {
  return (
    <Notice tone="warning" icon={Hourglass}>
      <strong>
        {plural(deferred.length, 'component')} deferred to round {round + 1}
      </strong>
      <InSteps items={deferred} step={DEFERRALS_AT_ONCE}>
        {({ component, reason }) => (
          <p key={component}>
            <Code>{component}</Code>: {printable(reason)}
          </p>
        )}
      </InSteps>
    </Notice>
  );
}

function OutputChanges({ of, outputs }: { of: ReactNode; outputs: OutputChange[] }): ReactNode {
  if (outputs.length === 0) return null;
  const entries = outputs.map(({ name, diff }) => ({ key: name, diff }));
  const diff: Diff = { kind: 'object', action: 'update', entries };
  return (
    <div className="card resource">
      <h3>Outputs of {of}</h3>
      <DiffView diff={diff} />
    </div>
  );
}

function InSteps<Item>(props: { items: Item[]; step: number; children: (item: Item) => ReactNode }): ReactNode {
  const { items, step, children } = props;
  const [count, setCount] = useState(step);
  return (
    <>
      {items.slice(0, count).map(children)}
      {items.length > count && <ShowMore left={items.length - count} onClick={() => setCount(count * 2)} />}
    </>
  );
}
