import type { ReactNode } from 'react';
import { formatPlace, type Move } from '#contracts';
import { plural } from '#printable';
import { Paged } from '../ui/paged.js';
import { Badge } from '../ui/status.js';
import { Code } from '../ui/text.js';

const LINES_AT_ONCE = 20;

export function Moves({ moves }: { moves: Move[] }): ReactNode {
  if (moves.length === 0) return null;
  return (
    <div className="card resource">
      <h3>Moves, which change only the states</h3>
      <div className="why">
        <Paged items={moves} step={LINES_AT_ONCE}>
          {({ from, to, resources }) => (
            <p key={formatPlace(from)}>
              <Badge tone="info">Move</Badge> <Code>{formatPlace(from)}</Code> to{' '}
              <strong>
                <Code>{formatPlace(to)}</Code>
              </strong>
              {from.address === undefined && `, with ${plural(resources, 'resource')}`}
            </p>
          )}
        </Paged>
      </div>
    </div>
  );
}
