import { Search, X } from 'lucide-react';
import type { KeyboardEventHandler, ReactNode } from 'react';
import { useParameter } from './parameters.js';
import { Code } from './text.js';

interface Props {
  label: string;
  /** The query parameter that holds its text. */
  parameter: string;
  onKeyDown?: KeyboardEventHandler;
}

export function SearchBox({ label, parameter, onKeyDown }: Props): ReactNode {
  const [text, setText] = useParameter(parameter);
  return (
    <span className="search">
      <Search aria-hidden />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        spellCheck={false}
        value={text}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={onKeyDown}
      />
    </span>
  );
}

/** A filter that a link or a selection has set. Pressing it clears the filter. */
export function FilterChip({ parameter }: { parameter: string }): ReactNode {
  const [value, setValue] = useParameter(parameter);
  if (!value) return null;
  return (
    <button className="button chip" title={`Show every ${parameter}`} onClick={() => setValue('')}>
      Only <Code>{value}</Code> <X aria-hidden />
    </button>
  );
}
