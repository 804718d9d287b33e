import type { ReactNode } from 'react';
import type { CarriedFile, ComponentPlan, Invocation, Provisioner } from '#contracts';
import { triggerText } from '#diff';
import { printable, printableLines, plural } from '#printable';
import { Notice } from '../ui/notice.js';
import { Paged } from '../ui/paged.js';
import { Code } from '../ui/text.js';
import { Card } from './card.js';
import { DiffView } from './diff-view.js';

const LINES_AT_ONCE = 10;
const FILE_VERBS = { create: 'written', update: 'changed', delete: 'removed' };

interface Files {
  files: { component: string; item: CarriedFile }[];
}

export function InvocationCard({ component, invocation }: { component: string; invocation: Invocation }): ReactNode {
  return (
    <Card
      tone="warning"
      badge="Invoke"
      name={invocation.address}
      component={component}
      why={`Runs ${triggerText(invocation)}.`}
    >
      <DiffView diff={invocation.arguments} />
    </Card>
  );
}

export function ProvisionerCard({
  component,
  provisioner,
}: {
  component: string;
  provisioner: Provisioner;
}): ReactNode {
  const { type, when, resources, filename, line } = provisioner;
  const why = `As written in ${filename} line ${line}. It runs on ${when === 'create' ? 'creating' : 'destroying'}:`;
  const lines = provisioner.arguments.flatMap(({ name, source }) => printableLines(`${name} = ${source}`));
  return (
    <Card tone="warning" badge="Provisioner" name={type} component={component} why={why}>
      <div className="why">
        <Paged items={resources} step={LINES_AT_ONCE}>
          {(address) => (
            <p key={address}>
              <Code>{address}</Code>
            </p>
          )}
        </Paged>
      </div>
      <div className="diff">
        <div>
          <span />
          {lines.join('\n')}
        </div>
      </div>
    </Card>
  );
}

export function AlteredFiles({ files }: Files): ReactNode {
  if (files.length === 0) return null;
  return (
    <Notice tone="danger">
      <strong>Planning altered {plural(files.length, 'file')} of the configuration</strong>
      <p>The apply gets them as altered, not as uploaded.</p>
      <FileLines files={files} />
    </Notice>
  );
}

export function NewFiles({ files }: Files): ReactNode {
  if (files.length === 0) return null;
  return (
    <Notice tone="info">
      <strong>Planning wrote {plural(files.length, 'file')}, to be carried to the apply</strong>
      <FileLines files={files} />
    </Notice>
  );
}

function FileLines({ files }: Files): ReactNode {
  return (
    <Paged items={files} step={LINES_AT_ONCE}>
      {({ component, item: { path, action, size } }, index) => (
        <p key={index}>
          <Code>{path}</Code> {FILE_VERBS[action]} by <Code>{component}</Code>
          {size !== undefined && ` (${plural(size, 'byte')})`}
        </p>
      )}
    </Paged>
  );
}

export function Unrecognized({ components }: { components: ComponentPlan[] }): ReactNode {
  const parts = new Set(components.flatMap(({ unrecognized = [] }) => unrecognized));
  if (parts.size === 0) return null;
  return (
    <Notice tone="danger">
      <strong>The apply may do more than is shown</strong>
      <p>Upgrade stackd, which cannot read {printable([...parts].join(', '))}.</p>
    </Notice>
  );
}
