import { useId, type ReactNode } from 'react';
import { Link } from 'wouter';

export interface Breadcrumb {
  title: string;
  path: string;
}

interface PageProps {
  title: string;
  /** The pages above this one, from the top down. */
  trail?: Breadcrumb[];
  badges?: ReactNode;
  summary?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, trail = [], badges, summary, actions, children }: PageProps): ReactNode {
  return (
    <>
      <title>{[title, ...trail.slice(1, 2).map((above) => above.title), 'stackd'].join(' · ')}</title>
      <header className="page-header">
        <div>
          {trail.length > 0 && (
            <nav aria-label="Breadcrumbs" className="trail">
              {trail.map(({ title: text, path }) => (
                <Link key={path} href={path}>
                  {text}
                </Link>
              ))}
            </nav>
          )}
          <div className="row">
            <h1>{title}</h1>
            {badges}
          </div>
          {summary && <p className="summary">{summary}</p>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </header>
      {children}
    </>
  );
}

export function Section({
  title,
  tools,
  children,
}: {
  title: string;
  tools?: ReactNode;
  children: ReactNode;
}): ReactNode {
  const titleId = useId();
  return (
    <section className="section" aria-labelledby={titleId}>
      <header>
        <h2 id={titleId}>{title}</h2>
        {tools && <div className="row">{tools}</div>}
      </header>
      {children}
    </section>
  );
}

export interface Tab {
  title: string;
  /** The last segment of its path. The first tab has none. */
  segment?: string;
  content: ReactNode;
}

/** Links, so that each tab has an address. */
export function Tabs({ base, current, tabs }: { base: string; current: string | undefined; tabs: Tab[] }): ReactNode {
  const shown = tabs.find(({ segment }) => segment === current) ?? tabs[0];
  return (
    <>
      <nav className="tabs" aria-label="Views">
        {tabs.map((tab) => (
          <Link
            key={tab.title}
            href={tab.segment ? `${base}/${tab.segment}` : base}
            aria-current={tab === shown ? 'page' : undefined}
          >
            {tab.title}
          </Link>
        ))}
      </nav>
      {shown?.content}
    </>
  );
}

/** Leaves out those with no value. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  const known = Object.entries(facts).filter(([, value]) => Boolean(value));
  return (
    <dl className="facts">
      {known.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
