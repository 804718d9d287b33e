import { useMutation } from '@tanstack/react-query';
import { useRef, useState, type ReactNode } from 'react';
import { Dialog } from './dialog.js';
import { Notice } from './notice.js';

const MAX_COMMENT_LENGTH = 2000;

interface Props {
  title: string;
  /** The label of the confirming button. */
  verb: string;
  isDangerous?: boolean;
  asksFor?: 'comment' | 'reason';
  act: (text: string) => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

/** Asks before a change. If the server refuses, it says why and keeps what was typed. */
export function Confirmation({ title, verb, isDangerous, asksFor, act, onClose, children }: Props): ReactNode {
  const [text, setText] = useState('');
  const form = useRef<HTMLFormElement>(null);
  const close = (): void => form.current?.closest('dialog')?.close();
  const action = useMutation({ mutationFn: () => act(text.trim()), onSuccess: close });
  return (
    <Dialog title={title} onClose={onClose}>
      <form
        ref={form}
        className="form"
        onSubmit={(event) => {
          event.preventDefault();
          if (!action.isPending) action.mutate();
        }}
      >
        {children}
        {asksFor && (
          <label className="field">
            {asksFor === 'reason' ? 'Reason' : 'Comment (optional)'}
            <textarea
              rows={3}
              maxLength={MAX_COMMENT_LENGTH}
              required={asksFor === 'reason'}
              value={text}
              onChange={({ target }) => setText(target.value)}
            />
          </label>
        )}
        {action.error && <Notice tone="danger">{action.error.message}</Notice>}
        <footer>
          <button type="button" className="button" onClick={close}>
            Go back
          </button>
          <button className={isDangerous ? 'button destructive' : 'button primary'} aria-disabled={action.isPending}>
            {verb}
          </button>
        </footer>
      </form>
    </Dialog>
  );
}
