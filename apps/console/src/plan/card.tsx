import { ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { printable } from '#printable';
import { Badge, type Tone } from '../ui/status.js';
import { Code } from '../ui/text.js';

interface Props {
  tone: Tone;
  badge: string;
  name: string;
  component: string;
  why: string;
  /** What became of it. */
  outcome?: ReactNode;
  children: ReactNode;
}

/** One thing that an apply does. */
export function Card({ tone, badge, name, component, why, outcome, children }: Props): ReactNode {
  return (
    <details className="card resource" open>
      <summary>
        <ChevronRight aria-hidden />
        <Badge tone={tone}>{badge}</Badge>
        <strong>
          <Code>{name}</Code>
        </strong>
        {outcome}
        <span className="muted">
          <Code>{component}</Code>
        </span>
      </summary>
      {why && <p className="why">{printable(why)}</p>}
      {children}
    </details>
  );
}
