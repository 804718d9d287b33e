import { useVirtualizer } from '@tanstack/react-virtual';
import { useEffect, useRef, type ReactNode } from 'react';

const LINE_HEIGHT = 20;

interface Props {
  lines: string[];
  pattern: RegExp | undefined;
  /** The line of the match to show. With none, the view follows the log's end until the reader scrolls away. */
  current: number | undefined;
}

export function LogLines({ lines, pattern, current }: Props): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  const rows = useVirtualizer({
    count: lines.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => LINE_HEIGHT,
    overscan: 30,
  });
  useEffect(() => {
    if (current !== undefined) rows.scrollToIndex(current, { align: 'center' });
  }, [rows, current]);
  useEffect(() => {
    if (current === undefined && isAtEnd.current) rows.scrollToIndex(lines.length - 1, { align: 'end' });
  }, [rows, current, lines.length]);

  return (
    <div
      ref={scroller}
      role="region"
      aria-label="Log"
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        isAtEnd.current = scrollHeight - scrollTop - clientHeight < 2 * LINE_HEIGHT;
      }}
    >
      <div style={{ height: rows.getTotalSize() }}>
        {rows.getVirtualItems().map(({ index, start: top }) => (
          <div
            key={index}
            ref={rows.measureElement}
            data-index={index}
            aria-current={index === current}
            style={{ top }}
          >
            <span aria-hidden>{index + 1}</span>
            <span>{highlighted(lines[index] ?? '', pattern)}</span>
          </div>
        ))}
      </div>
    </div>
  );
}

function highlighted(line: string, pattern: RegExp | undefined): ReactNode {
  if (!pattern) return line;
  return line.split(pattern).map((part, index) => (index % 2 === 1 ? <mark key={index}>{part}</mark> : part));
}
