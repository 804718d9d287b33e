import { useMemo, useState, type KeyboardEvent, type ReactNode } from 'react';
import type { Run } from '#contracts';
import type { InFlight } from '../api/live-run.js';
import { useQueuedComponents } from '../api/queries.js';
import { Section } from '../ui/page.js';
import { useParameter } from '../ui/parameters.js';
import { SearchBox } from '../ui/search.js';
import { Empty } from '../ui/states.js';
import { matches } from '../ui/text.js';
import { layOut, neighbour, NODE, type Layout } from './layout.js';
import { NodeButton, Tally } from './node-button.js';
import { covers, nodesOf, shownComponents, type ShownComponent } from './nodes.js';
import { Selection } from './selection.js';

const SEARCHABLE_FROM = 12;

export function ComponentGraph({ run, inFlight }: { run: Run; inFlight: InFlight }): ReactNode {
  const [selection] = useParameter('component');
  const [search] = useParameter('find');
  const queued = useQueuedComponents(run);
  const components = useMemo(() => shownComponents(run, queued), [run, queued]);
  const found = useMemo(
    () => components.filter(({ component, status }) => matches(`${component} ${status}`, search)),
    [components, search],
  );
  const selected = selection ? found.filter(({ component }) => covers(selection, component)) : [];
  const tools = (
    <>
      <Tally members={components} />
      {(run.components.length >= SEARCHABLE_FROM || search) && (
        <SearchBox label="Find by name or status" parameter="find" />
      )}
    </>
  );
  return (
    <Section title="Components" tools={tools}>
      {found.length > 0 ? (
        <Canvas components={found} inFlight={inFlight} />
      ) : (
        <Empty title="No component matches">Try part of its address, or a status such as "failed".</Empty>
      )}
      {selected.length > 0 && <Selection runId={run.id} members={selected} />}
    </Section>
  );
}

function Canvas({ components, inFlight }: { components: ShownComponent[]; inFlight: InFlight }): ReactNode {
  const [selection, select] = useParameter('component');
  const [focused, setFocused] = useState(selection);
  const layout = useMemo(() => layOut(nodesOf(components)), [components]);
  // The graph is one stop for the Tab key, however large it is. The arrow keys move within it.
  const tabStop = layout.nodes.find(({ id }) => id === focused) ?? layout.nodes[0];

  function move(event: KeyboardEvent<HTMLElement>): void {
    const next = tabStop && neighbour(layout, tabStop, event.key);
    if (!next || event.altKey || event.metaKey) return;
    event.preventDefault();
    event.currentTarget.querySelectorAll('button')[layout.nodes.indexOf(next)]?.focus();
  }

  return (
    <div className="card graph" role="group" aria-label="Component graph" onKeyDown={move}>
      <div style={{ width: layout.width, height: layout.height }}>
        <Edges layout={layout} selection={selection} />
        {layout.nodes.map((node) => (
          <NodeButton
            key={node.id}
            node={node}
            inFlight={inFlight}
            aria-pressed={selection !== '' && covers(selection, node.id)}
            tabIndex={node === tabStop ? 0 : -1}
            onFocus={() => setFocused(node.id)}
            onClick={() => select(node.id === selection ? '' : node.id)}
          />
        ))}
      </div>
    </div>
  );
}

function Edges({ layout, selection }: { layout: Layout; selection: string }): ReactNode {
  const touching = layout.edges.filter(({ from, to }) => from.id === selection || to.id === selection);
  return (
    <svg aria-hidden width={layout.width} height={layout.height} className="edges">
      <path d={layout.edges.map(curve).join('')} />
      <path d={touching.map(curve).join('')} className="selected" />
    </svg>
  );
}

function curve({ from, to }: Layout['edges'][number]): string {
  const [x1, y1, x2, y2] = [from.x + NODE.width, from.y + NODE.height / 2, to.x, to.y + NODE.height / 2];
  const bend = (x1 + x2) / 2;
  return `M${x1} ${y1}C${bend} ${y1} ${bend} ${y2} ${x2 - 6} ${y2}h5m-4 -4l4 4l-4 4`;
}
