import { useMutation } from '@tanstack/react-query';
import { useEffect, useId, useRef, useState } from 'react';
import { ConnectionError } from '#contracts';
import { announce } from './banners.js';

const SLOW_AFTER_MS = 5000;

interface Action {
  /** Does nothing while the change is under way, or once it is made. */
  start: (text: string) => void;
  /** The dialog has closed, so an outcome that is still to come goes into a banner. */
  leave: () => void;
  isPending: boolean;
  isSlow: boolean;
  failure: string | undefined;
}

/** A change that is made once, and whose outcome is told even if its dialog is gone by then. */
export function useAction(title: string, act: (text: string) => Promise<unknown>, onDone: () => void): Action {
  const id = useId();
  // Not state, which the second click of a double click would not see yet.
  const stage = useRef<'idle' | 'sent' | 'left' | 'done'>('idle');
  const { mutate, isPending, error } = useMutation({
    mutationFn: act,
    onSettled(_, failure) {
      if (stage.current === 'left')
        announce({
          id,
          tone: failure ? 'danger' : 'info',
          text: `${title}: ${failure ? failureText(failure) : 'done.'}`,
        });
      stage.current = failure ? 'idle' : 'done';
      if (!failure) onDone();
    },
  });
  const [isSlow, setSlow] = useState(false);
  useEffect(() => {
    const timer = isPending ? setTimeout(() => setSlow(true), SLOW_AFTER_MS) : undefined;
    return () => {
      clearTimeout(timer);
      setSlow(false);
    };
  }, [isPending]);

  return {
    start(text) {
      if (stage.current !== 'idle') return;
      stage.current = 'sent';
      mutate(text);
    },
    leave() {
      if (stage.current !== 'sent') return;
      stage.current = 'left';
      announce({ id, tone: 'warning', text: `${title}: this was sent, and may still be carried out.` });
    },
    isPending,
    isSlow,
    failure: error ? failureText(error) : undefined,
  };
}

function failureText(error: Error): string {
  const doubt =
    error instanceof ConnectionError ? ' It may be carried out all the same, so look before you try again.' : '';
  return error.message + doubt;
}
