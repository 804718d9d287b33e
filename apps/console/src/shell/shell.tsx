import { useEffect, useRef, type ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { Banners } from '../ui/banners.js';
import logo from '../ui/logo.svg';
import { Account } from './account.js';
import { CrashBoundary } from './crash-boundary.js';
import { useSections } from './sections.js';
import { Shortcuts } from './shortcuts.js';

export function Shell({ children }: { children: ReactNode }): ReactNode {
  const [path] = useLocation();
  const sections = useSections();
  const main = useRef<HTMLElement>(null);
  const lastPath = useRef(path);

  // The link that was followed is usually gone, which would leave the keyboard at the top of the document.
  useEffect(() => {
    const hasMoved = lastPath.current !== path;
    lastPath.current = path;
    if (!hasMoved || document.activeElement?.closest('.tabs')) return;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [path]);

  return (
    <>
      <header className="top-bar">
        <a className="skip button" href="#main">
          Skip to content
        </a>
        <Link href="/stacks" className="brand">
          <img src={logo} alt="" width={24} height={24} />
          stackd
        </Link>
        <nav aria-label="Sections">
          {sections.map(({ title, path: to, icon: Icon }) => (
            <Link key={to} href={to} aria-current={path.startsWith(to) ? 'page' : undefined}>
              <Icon aria-hidden />
              {title}
            </Link>
          ))}
        </nav>
        <Shortcuts sections={sections} />
        <Account />
      </header>
      <main id="main" ref={main} tabIndex={-1}>
        <Banners />
        <CrashBoundary path={path}>{children}</CrashBoundary>
      </main>
    </>
  );
}
