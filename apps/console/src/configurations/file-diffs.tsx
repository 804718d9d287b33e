import { ChevronRight } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { describeFileChange, type FileChange, type FileChanges } from '#contracts';
import { printable, printableWithTabs } from '#printable';
import { ShowMore } from '../ui/states.js';
import { Code } from '../ui/text.js';

const FILES_AT_A_TIME = 50;
const LINES_AT_A_TIME = 300;
const ACTIONS: Record<string, string> = { '+': 'create', '-': 'delete', '@': 'no-op', '\\': 'no-op' };

export function FileDiffs({ changes: { files, truncated } }: { changes: FileChanges }): ReactNode {
  const [count, setCount] = useState(FILES_AT_A_TIME);
  return (
    <>
      {files.slice(0, count).map((change) => (
        <FileDiff key={change.path} change={change} />
      ))}
      {files.length > count && (
        <ShowMore left={files.length - count} onClick={() => setCount(count + FILES_AT_A_TIME)} />
      )}
      {truncated && <p className="muted">More files may differ than are listed.</p>}
    </>
  );
}

function FileDiff({ change }: { change: FileChange }): ReactNode {
  const [count, setCount] = useState(LINES_AT_A_TIME);
  const { path, lines } = change;
  const title = (
    <>
      <Code>{path}</Code>
      <span className="muted">{printable(describeFileChange(change))}</span>
    </>
  );
  if (lines.length === 0) return <div className="card row file-without-lines">{title}</div>;
  return (
    <details className="card resource" open>
      <summary>
        <ChevronRight aria-hidden />
        {title}
      </summary>
      <div className="diff">
        {lines.slice(0, count).map((line, index) => (
          <Line key={index} text={line} />
        ))}
        {lines.length > count && <ShowMore left={lines.length - count} onClick={() => setCount(count * 2)} />}
      </div>
    </details>
  );
}

function Line({ text }: { text: string }): ReactNode {
  const sign = /^[-+ ]?/.exec(text)?.[0] ?? '';
  return (
    <div data-action={ACTIONS[text.charAt(0)]}>
      <span className="sign">{sign}</span>
      <span>{printableWithTabs(text.slice(sign.length))}</span>
    </div>
  );
}
