import { useRef, useState, type ReactNode } from 'react';
import { Dialog } from './dialog.js';
import { Notice } from './notice.js';
import { useAction } from './use-action.js';

const MAX_COMMENT_LENGTH = 2000;

interface Props {
  title: string;
  /** The label of the confirming button. */
  verb: string;
  isDangerous?: boolean;
  /** The dialog only says why not. */
  isRefused?: boolean;
  asksFor?: 'comment' | 'reason';
  act: (text: string) => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

/** Asks before a change. If the server refuses, it says why and keeps what was typed. */
export function Confirmation(props: Props): ReactNode {
  const { title, verb, isDangerous, isRefused, asksFor, act, onClose, children } = props;
  const [text, setText] = useState('');
  const [lacksReason, setLacksReason] = useState(false);
  const form = useRef<HTMLFormElement>(null);
  const close = (): void => form.current?.closest('dialog')?.close();
  const action = useAction(title, act, close);
  const failure = lacksReason ? 'Give a reason.' : action.failure;
  return (
    <Dialog
      title={title}
      onClose={() => {
        action.leave();
        onClose();
      }}
    >
      <form
        ref={form}
        className="form"
        onSubmit={(event) => {
          event.preventDefault();
          const isBlank = asksFor === 'reason' && !text.trim();
          setLacksReason(isBlank);
          if (!isBlank) action.start(text.trim());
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
        {failure && <Notice tone="danger">{failure}</Notice>}
        <div role="status" className="banners">
          {action.isSlow && (
            <Notice tone="warning">
              The server has not answered yet. Going back does not take this back: a banner will tell the outcome.
            </Notice>
          )}
        </div>
        <footer>
          <button type="button" className="button" onClick={close}>
            Go back
          </button>
          {!isRefused && (
            <button className={isDangerous ? 'button destructive' : 'button primary'} aria-disabled={action.isPending}>
              {verb}
            </button>
          )}
        </footer>
      </form>
    </Dialog>
  );
}
