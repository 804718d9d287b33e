import { useEffect, type ComponentProps, type ReactNode } from 'react';
import { outage } from '../api/outage.js';
import { createStore } from '../api/store.js';
import { Notice } from './notice.js';

interface Announcement {
  id: string;
  tone: ComponentProps<typeof Notice>['tone'];
  text: string;
}

const announcements = createStore<Announcement[]>([]);

/** It takes the place of the one with the same id. */
export function announce(news: Announcement): void {
  announcements.update((all) => [...all.filter(({ id }) => id !== news.id), news]);
}

/** What concerns every page. The region is always there, or a screen reader would miss its first message. */
export function Banners(): ReactNode {
  const away = outage.useValue();
  const announced = announcements.useValue();
  // They are no business of whoever signs in next.
  useEffect(() => () => announcements.update(() => []), []);
  return (
    <div className="banners" aria-live="polite">
      {away && (
        <Notice tone="warning">
          <strong>The server is not answering</strong>
          <p>{away} What is shown may be out of date. This page keeps trying.</p>
        </Notice>
      )}
      {announced.map(({ id, tone, text }) => (
        <Notice key={id} tone={tone}>
          <p className="row">
            <span>{text}</span>
            <button
              className="button small"
              onClick={() => announcements.update((all) => all.filter((each) => each.id !== id))}
            >
              Dismiss
            </button>
          </p>
        </Notice>
      ))}
    </div>
  );
}
