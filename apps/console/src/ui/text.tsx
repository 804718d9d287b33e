import { Check, Copy } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { EngineRelease } from '#contracts';
import { printable } from '#printable';

const COPIED_SHOWN_MS = 1500;
const ENGINE_TITLES = { terraform: 'Terraform', opentofu: 'OpenTofu' };

export function engineTitle({ name, version }: Pick<EngineRelease, 'name'> & { version?: string }): string {
  return version ? `${ENGINE_TITLES[name]} ${version}` : ENGINE_TITLES[name];
}

export function matches(text: string, filter: string): boolean {
  return text.toLowerCase().includes(filter.trim().toLowerCase());
}

/** A name from a configuration. Characters that could make it read as another are shown as escapes. */
export function Code({ children }: { children: string }): ReactNode {
  return <code>{printable(children)}</code>;
}

/** A shell command, with a button to copy it. */
export function Command({ children }: { children: string }): ReactNode {
  return (
    <span className="command">
      <code>{children}</code>
      <CopyButton label="Copy the command" text={children} />
    </span>
  );
}

export function CopyButton({ label, text }: { label: string; text: string }): ReactNode {
  const [isCopied, setCopied] = useState(false);
  // A page that came over plain HTTP has no clipboard.
  if (!isSecureContext) return null;
  async function copy(): Promise<void> {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), COPIED_SHOWN_MS);
  }
  return (
    <button
      className="button quiet small"
      aria-label={isCopied ? 'Copied' : label}
      title={label}
      onClick={() => void copy()}
    >
      {isCopied ? <Check aria-hidden /> : <Copy aria-hidden />}
    </button>
  );
}
