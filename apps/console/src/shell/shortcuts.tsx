import { Keyboard } from 'lucide-react';
import { useEffect, useEffectEvent, useRef, useState, type ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { Dialog } from '../ui/dialog.js';
import type { NavSection } from './sections.js';

/** No shortcut changes anything: approving always takes a dialog. */
export function Shortcuts({ sections }: { sections: NavSection[] }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const lastKey = useRef('');

  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const { key, ctrlKey, metaKey, altKey, target } = event;
    const isTyping = target instanceof Element && target.closest('input, textarea, select, dialog');
    if (ctrlKey || metaKey || altKey || isTyping) return;
    const section = lastKey.current === 'g' ? sections.find((each) => each.key === key) : undefined;
    lastKey.current = key;
    if (section) navigate(section.path);
    else if (key === '?') setOpen(true);
    else if (key === '/') [...document.querySelectorAll<HTMLElement>('main input[type=search]')].at(-1)?.focus();
    else return;
    event.preventDefault();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onKey(event);
    addEventListener('keydown', listener);
    return () => removeEventListener('keydown', listener);
  }, []);

  const shortcuts = [
    ...sections.map(({ title, key }) => ({ keys: ['g', key], effect: title })),
    { keys: ['/'], effect: 'Filter or search' },
    { keys: ['←', '↑', '↓', '→'], effect: "Move in a run's graph" },
    { keys: ['Enter'], effect: 'Next match in a log (with Shift, the one before)' },
    { keys: ['?'], effect: 'This list' },
  ];
  return (
    <>
      <button className="button quiet shortcuts" aria-label="Keyboard shortcuts" onClick={() => setOpen(true)}>
        <Keyboard aria-hidden />
      </button>
      {isOpen && (
        <Dialog title="Keyboard shortcuts" onClose={() => setOpen(false)}>
          <dl className="facts">
            {shortcuts.map(({ keys, effect }) => (
              <div key={effect}>
                <dt>
                  {keys.map((key) => (
                    <kbd key={key}>{key}</kbd>
                  ))}
                </dt>
                <dd>{effect}</dd>
              </div>
            ))}
          </dl>
        </Dialog>
      )}
    </>
  );
}
