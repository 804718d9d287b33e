import { useQuery } from '@tanstack/react-query';
import { Shield } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { PolicySummary } from '#contracts';
import { printable, printableLines } from '#printable';
import { api } from '../api/client.js';
import { useList } from '../api/use-list.js';
import { policyPath } from '../paths.js';
import { Page, Section } from '../ui/page.js';
import { Empty, Listed, Loaded } from '../ui/states.js';
import { Table } from '../ui/table.js';
import { Command } from '../ui/text.js';
import { Time } from '../ui/time.js';

export function PoliciesPage(): ReactNode {
  const list = useList(['policies'], () => api.policies.list());
  const empty = (
    <Empty title="No policies" icon={Shield}>
      <p>An admin of all stacks can store Rego rules that every plan must pass.</p>
      <Command>stackd policy set NAME DIR</Command>
    </Empty>
  );
  return (
    <Page title="Policies">
      <Listed list={list} empty={empty}>
        {(policies) => (
          <Table
            label="Policies"
            rows={policies}
            keyOf={({ name }) => name}
            columns={{
              Policy: ({ name }) => (
                <Link className="strong" href={policyPath(name)}>
                  {name}
                </Link>
              ),
              Covers: stacksOf,
              Digest: ({ digest }) => <code>{digest.slice(0, 12)}</code>,
              Updated: (policy) => <Update {...policy} />,
            }}
          />
        )}
      </Listed>
    </Page>
  );
}

export function PolicyPage({ name }: { name: string }): ReactNode {
  const query = useQuery({ queryKey: ['policy', name], queryFn: () => api.policies.get(name) });
  const summary = query.data && (
    <>
      Covers {stacksOf(query.data)} · updated <Update {...query.data} />
    </>
  );
  return (
    <Page title={name} trail={[{ title: 'Policies', path: '/policies' }]} summary={summary}>
      <Loaded query={query}>
        {({ modules, data }) =>
          [...modules, ...data].map(({ path, text }) => (
            <Section key={path} title={printable(path)}>
              <pre className="card padded">{printableLines(text.trimEnd()).join('\n')}</pre>
            </Section>
          ))
        }
      </Loaded>
    </Page>
  );
}

function stacksOf({ stacks }: PolicySummary): string {
  return stacks?.join(', ') ?? 'all stacks';
}

function Update({ updatedAt, updatedBy }: PolicySummary): ReactNode {
  return (
    <>
      <Time at={updatedAt} /> by {updatedBy}
    </>
  );
}
