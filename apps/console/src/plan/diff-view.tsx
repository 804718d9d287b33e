import { useMemo, useState, type ReactNode } from 'react';
import type { Diff } from '#contracts';
import { printableWithTabs, quoted } from '#printable';
import { ShowMore } from '../ui/states.js';
import { plural } from '../ui/text.js';
import { attributeRows, type Row } from './rows.js';
import { Value } from './value.js';

const ROWS_AT_FIRST = 60;
const MORE_ROWS = 1000;
const SIGNS: Record<Diff['action'], string> = { create: '+', update: '~', delete: '−', 'no-op': '' };

export function DiffView({ diff, whole = false }: { diff: Diff; whole?: boolean }): ReactNode {
  const [isUnfolded, setUnfolded] = useState(whole);
  const [count, setCount] = useState(ROWS_AT_FIRST);
  const rows = useMemo(() => attributeRows(diff, isUnfolded), [diff, isUnfolded]);
  if (rows.length === 0) return null;
  return (
    <div className="diff">
      {rows.slice(0, count).map((row, index) => (
        <div key={index} data-action={row.action}>
          <span className="sign">{SIGNS[row.action]}</span>
          <span style={{ paddingLeft: `${row.depth * 2}ch` }}>
            {row.hidden ? (
              <button onClick={() => setUnfolded(true)}>
                Show {plural(row.hidden.count, `unchanged ${row.hidden.noun}`)}
              </button>
            ) : (
              <Line row={row} unfold={() => setUnfolded(true)} />
            )}
          </span>
        </div>
      ))}
      {rows.length > count && <ShowMore left={rows.length - count} onClick={() => setCount(count + MORE_ROWS)} />}
    </div>
  );
}

function Line({ row, unfold }: { row: Row; unfold: () => void }): ReactNode {
  const { key, text, folded, values: [first, second] = [], forcesReplacement } = row;
  return (
    <>
      {key !== undefined && (
        <span className="key">{/^[\p{L}_][\p{L}\p{N}_-]*$/u.test(key) ? key : quoted(key)} = </span>
      )}
      {text !== undefined && printableWithTabs(text)}
      {folded && (
        <>
          <button aria-label="Show the old value" onClick={unfold}>
            {folded}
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
