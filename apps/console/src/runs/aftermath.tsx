import type { ReactNode } from 'react';
import type { Aftermath as Facts } from '#contracts';
import { outcomeCounts, plannedText } from '#diff';
import { printable } from '#printable';
import { Section } from '../ui/page.js';
import { capitalised, OutcomeBadge } from '../ui/status.js';
import { Table } from '../ui/table.js';
import { Code, Command } from '../ui/text.js';

const RESOURCES_AT_ONCE = 10;

export function Aftermath({ aftermath }: { aftermath: Facts }): ReactNode {
  const { resources, nextSteps } = aftermath;
  return (
    <Section title="What became of the changes" tools={<span className="muted">{outcomeCounts(aftermath)}</span>}>
      <Table
        label="Outcomes"
        rows={resources}
        keyOf={({ round, component, address, deposed }) => JSON.stringify([round, component, address, deposed])}
        step={RESOURCES_AT_ONCE}
        columns={{
          Outcome: (resource) => <OutcomeBadge resource={resource} />,
          Planned: (resource) => capitalised(plannedText(resource)),
          Resource: ({ address, deposed, note }) => (
            <>
              <Code>{deposed ? `${address} (deposed object ${deposed})` : address}</Code>
              {note && <p className="muted">{printable(note)}</p>}
            </>
          ),
          Component: ({ component }) => <Code>{component}</Code>,
        }}
      />
      {nextSteps.length > 0 && (
        <div className="card padded next-steps">
          <h3>What to do next</h3>
          <ul>
            {nextSteps.map(({ text, command }) => (
              <li key={text}>
                <p>{text}</p>
                {command && <Command>{command}</Command>}
              </li>
            ))}
          </ul>
        </div>
      )}
    </Section>
  );
}
