import { Hourglass } from 'lucide-react';
import { useMemo, type ReactNode } from 'react';
import type { Diff, OutputChange, PlanView, RoundPlan, Run } from '#contracts';
import { deferredText } from '#diff';
import { printable, plural } from '#printable';
import { covers } from '../graph/nodes.js';
import { Notice } from '../ui/notice.js';
import { Paged } from '../ui/paged.js';
import { useParameter } from '../ui/parameters.js';
import { Empty } from '../ui/states.js';
import { Code, matches } from '../ui/text.js';
import { changeKey, changesByRisk, badgeOf, type ListedChange } from './changes.js';
import { DiffView } from './diff-view.js';
import { AlteredFiles, InvocationCard, NewFiles, ProvisionerCard, Unrecognized } from './effects.js';
import { Moves } from './moves.js';
import { ResourceCard } from './resource-card.js';

const CARDS_AT_ONCE = 30;
const DEFERRALS_AT_ONCE = 5;

export function PlanContents({ run, plan }: { run: Run; plan: RoundPlan }): ReactNode {
  const [selection] = useParameter('component');
  const [filter] = useParameter('filter');
  const all = useMemo(() => ({ planned: changesByRisk(plan), drift: changesByRisk(plan, 'drift') }), [plan]);
  const outcomes = useMemo(() => {
    const ofRound = run.aftermath?.resources.filter(({ round }) => round === plan.round);
    return new Map(ofRound?.map((each) => [changeKey(each.component, each), each]));
  }, [run.aftermath, plan.round]);
  const isWanted = (component: string, more = ''): boolean =>
    covers(selection, component) && matches(`${component} ${more}`, filter);
  const wanted = (changes: ListedChange[]): ListedChange[] =>
    changes.filter(({ component, change }) => isWanted(component, `${change.address} ${badgeOf(change).title}`));

  const [planned, drift] = [wanted(all.planned), wanted(all.drift)];
  const deferred = plan.deferred.filter(({ component, resources = [] }) =>
    isWanted(component, resources.map(({ address }) => address).join(' ')),
  );
  // Beside changes to resources, a component's outputs would only repeat them.
  const others = plan.components.filter(
    ({ component, mode, changed, resources }) =>
      mode === 'normal' && changed && resources.length === 0 && isWanted(component),
  );
  // In a destroy, that goes for every component.
  const removed = plan.components.filter(
    ({ component, mode, resources }) =>
      mode !== 'normal' && (!run.destroy || resources.length === 0) && isWanted(component),
  );
  const [outputs = [], published = []] = [plan.outputs, plan.published ?? []].map((list) =>
    selection ? [] : list.filter(({ name }) => matches(name, filter)),
  );
  const listed = <Item,>(
    of: (view: PlanView) => Item[] | undefined,
    textOf: (item: Item) => string,
  ): { component: string; item: Item }[] =>
    plan.components.flatMap(({ component, ...view }) =>
      (of(view) ?? []).filter((item) => isWanted(component, textOf(item))).map((item) => ({ component, item })),
    );
  const invocations = listed(
    (view) => view.invocations,
    ({ address, trigger }) => `${address} ${trigger?.resource ?? ''} invoke`,
  );
  const provisioners = listed(
    (view) => view.provisioners,
    ({ type, resources }) => `${type} ${resources.join(' ')} provisioner`,
  );
  const files = listed(
    (view) => view.files,
    ({ path }) => `${path} file`,
  );
  const moves = (plan.moves ?? []).filter(({ from, to }) =>
    [from, to].some(({ component, address = '' }) => isWanted(component, `${address} move`)),
  );
  const lists = [
    moves,
    planned,
    drift,
    deferred,
    removed,
    others,
    outputs,
    published,
    invocations,
    provisioners,
    files,
  ];
  if ((selection || filter) && lists.every(({ length }) => length === 0))
    return <Empty title="No change matches">Lift the filter, or try an action such as "replace".</Empty>;

  return (
    <>
      {planned.length < all.planned.length && (
        <p className="muted">
          Showing {planned.length} of {plural(all.planned.length, 'change')}.
        </p>
      )}
      <Unrecognized components={plan.components} />
      <AlteredFiles files={files.filter(({ item }) => item.action !== 'create')} />
      {deferred.length > 0 && <Deferred plan={{ ...plan, deferred }} />}
      <Removed components={removed} />
      <OutputChanges title="Outputs published to other stacks" outputs={published} />
      <Paged items={planned} step={CARDS_AT_ONCE}>
        {({ key, ...listed }) => <ResourceCard key={key} {...listed} isDrift={false} outcome={outcomes.get(key)} />}
      </Paged>
      <Moves moves={moves} />
      <Paged items={invocations} step={CARDS_AT_ONCE}>
        {({ component, item }, index) => <InvocationCard key={index} component={component} invocation={item} />}
      </Paged>
      <Paged items={provisioners} step={CARDS_AT_ONCE}>
        {({ component, item }, index) => <ProvisionerCard key={index} component={component} provisioner={item} />}
      </Paged>
      <NewFiles files={files.filter(({ item }) => item.action === 'create')} />
      <Paged items={others} step={CARDS_AT_ONCE}>
        {({ component, outputs: changed }) => (
          <OutputChanges
            key={component}
            title={
              <>
                Outputs of <Code>{component}</Code>
              </>
            }
            outputs={changed}
          />
        )}
      </Paged>
      <OutputChanges title="Outputs of the stack" outputs={outputs} />
      {drift.length > 0 && <h3>Changed outside stackd since the last apply</h3>}
      <Paged items={drift} step={CARDS_AT_ONCE}>
        {({ key, ...listed }) => <ResourceCard key={key} {...listed} isDrift />}
      </Paged>
    </>
  );
}

function Removed({ components }: Pick<RoundPlan, 'components'>): ReactNode {
  if (components.length === 0) return null;
  return (
    <Notice tone="warning">
      <strong>This plan removes {plural(components.length, 'whole component')}</strong>
      <Paged items={components} step={DEFERRALS_AT_ONCE}>
        {({ component, mode }) => (
          <p key={component}>
            <Code>{component}</Code>: its resources are{' '}
            {mode === 'destroy' ? 'destroyed' : 'forgotten, and left as they are'}
          </p>
        )}
      </Paged>
    </Notice>
  );
}

function Deferred({ plan }: { plan: RoundPlan }): ReactNode {
  const rows = plan.deferred.flatMap(({ component, reason, resources = [] }) => [
    { component, reason, address: undefined },
    ...resources.map((resource) => ({ component, ...resource })),
  ]);
  return (
    <Notice tone="warning" icon={Hourglass}>
      <strong>
        {deferredText(plan)} deferred to round {plan.round + 1}
      </strong>
      <Paged items={rows} step={DEFERRALS_AT_ONCE}>
        {({ component, address, reason }) => (
          <p key={`${component} ${address}`}>
            {address && (
              <>
                <Code>{address}</Code> in{' '}
              </>
            )}
            <Code>{component}</Code>: {printable(reason)}
          </p>
        )}
      </Paged>
    </Notice>
  );
}

function OutputChanges({ title, outputs }: { title: ReactNode; outputs: OutputChange[] }): ReactNode {
  if (outputs.length === 0) return null;
  const entries = outputs.map(({ name, diff }) => ({ key: name, diff }));
  const diff: Diff = { kind: 'object', action: 'update', entries };
  return (
    <div className="card resource">
      <h3>{title}</h3>
      <DiffView diff={diff} />
    </div>
  );
}
