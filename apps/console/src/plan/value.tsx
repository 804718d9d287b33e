import { CircleHelp, EyeOff, PenOff } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ShownValue } from '#contracts';
import { printable, quoted } from '#printable';

const MARKS = {
  unknown: { icon: CircleHelp, text: 'known after apply', meaning: 'Its value is decided during the apply.' },
  sensitive: { icon: EyeOff, text: 'sensitive', meaning: 'Its value is hidden.' },
  'write-only': { icon: PenOff, text: 'write-only', meaning: 'It goes to the provider, and into no plan or state.' },
};

/** A placeholder for a value, styled so that no string can imitate it. */
export function Mark({ kind }: { kind: keyof typeof MARKS }): ReactNode {
  const { icon: Icon, text, meaning } = MARKS[kind];
  return (
    <span className="mark" data-kind={kind} title={meaning}>
      <Icon aria-hidden />
      {text}
    </span>
  );
}

export function Value({ value }: { value: ShownValue }): ReactNode {
  if ('text' in value) return value.kind === 'string' ? quoted(value.text) : printable(value.text);
  return value.kind === 'null' ? 'null' : <Mark kind={value.kind} />;
}
