import { useState, type ReactNode } from 'react';
import { ShowMore } from './states.js';

interface Props<Row> {
  label: string;
  rows: readonly Row[];
  keyOf: (row: Row) => string;
  /** By heading. One that is `false` is left out. */
  columns: Record<string, ((row: Row) => ReactNode) | false>;
  /** How many rows to show at a time. */
  step?: number;
}

/** On a narrow screen each row becomes a block, whose cells take their headings from `data-label`. */
export function Table<Row>({ label, rows, keyOf, columns, step = Infinity }: Props<Row>): ReactNode {
  const [count, setCount] = useState(step);
  const shown = Object.entries(columns).flatMap(([heading, cell]) => (cell ? [{ heading, cell }] : []));
  return (
    <>
      <div className="card table">
        <table aria-label={label}>
          <thead>
            <tr>
              {shown.map(({ heading }) => (
                <th key={heading}>{heading}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.slice(0, count).map((row) => (
              <tr key={keyOf(row)}>
                {shown.map(({ heading, cell }) => (
                  <td key={heading} data-label={heading}>
                    <div>{cell(row)}</div>
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {rows.length > count && <ShowMore left={rows.length - count} onClick={() => setCount(count + step)} />}
    </>
  );
}
