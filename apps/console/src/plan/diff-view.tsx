import { useMemo, useState, type ReactNode } from 'react';
import type { Diff } from '#contracts';
import { printableWithTabs, plural, keyText } from '#printable';
import { ShowMore } from '../ui/states.js';
import { type DiffLine, diffLines } from './diff-lines.js';
import { Value } from './value.js';

const INITIAL_LINES = 60;
const MORE_LINES = 1000;
const SIGNS: Record<Diff['action'], string> = { create: '+', update: '~', delete: '−', 'no-op': '' };

export function DiffView({ diff, showUnchanged = false }: { diff: Diff; showUnchanged?: boolean }): ReactNode {
  const [isExpanded, setExpanded] = useState(showUnchanged);
  const [count, setCount] = useState(INITIAL_LINES);
  const lines = useMemo(() => diffLines(diff, isExpanded), [diff, isExpanded]);
  if (lines.length === 0) return null;
  return (
    <div className="diff">
      {lines.slice(0, count).map((line, index) => (
        <div key={index} data-action={line.action}>
          <span className="sign">{SIGNS[line.action]}</span>
          <span style={{ paddingLeft: `${line.depth * 2}ch` }}>
            {line.hidden ? (
              <button onClick={() => setExpanded(true)}>
                Show {plural(line.hidden.count, `unchanged ${line.hidden.noun}`)}
              </button>
            ) : (
              <Line line={line} expand={() => setExpanded(true)} />
            )}
          </span>
        </div>
      ))}
      {lines.length > count && <ShowMore left={lines.length - count} onClick={() => setCount(count + MORE_LINES)} />}
    </div>
  );
}

function Line({ line, expand }: { line: DiffLine; expand: () => void }): ReactNode {
  const { key, text, collapsed, values: [first, second] = [], forcesReplacement } = line;
  return (
    <>
      {key !== undefined && <span className="key">{keyText(key)} = </span>}
      {text !== undefined && printableWithTabs(text)}
      {collapsed && (
        <>
          <button aria-label="Show the old value" onClick={expand}>
            {collapsed}
          </button>
          {' → '}
        </>
      )}
      {first && !second && <Value value={first} />}
      {first && second && (
        <>
          <del>
            <Value value={first} />
          </del>
          {' → '}
          <ins>
            <Value value={second} />
          </ins>
        </>
      )}
      {forcesReplacement && <span className="forces">forces replacement</span>}
    </>
  );
}
