import type { LucideIcon } from 'lucide-react';
import { useState, type ComponentProps, type ReactNode } from 'react';
import { Confirmation } from './confirmation.js';

type Props = Omit<ComponentProps<typeof Confirmation>, 'onClose'> & { icon: LucideIcon };

/** A button that asks before it acts. Its children are rendered only while it asks. */
export function ActionButton({ icon: Icon, ...confirmation }: Props): ReactNode {
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      <button className="button" onClick={() => setAsking(true)}>
        <Icon aria-hidden /> {confirmation.verb}
      </button>
      {isAsking && <Confirmation {...confirmation} onClose={() => setAsking(false)} />}
    </>
  );
}
