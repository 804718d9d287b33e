import type { Hold, ResourceAtRisk } from '#contracts';
import { bold, indent, paragraphs, printable, printableLines, red } from '#report';

/** What keeps the deployment on hold, and how to end it. */
export function renderHold({ stack, deployment }: { stack: string; deployment: string }, hold: Hold): string[] {
  const { atRisk, mayBeRunning, importBlocks } = hold;
  const resume = `stackd deployment resume --stack ${stack} --deployment ${deployment} --reason "…"`;
  return paragraphs([
    [bold(red(printable(`Deployment ${deployment} is on hold: plans go on, and no apply starts.`)))],
    section('A lost worker may still be applying these. Start it again, or make sure that it is gone:', mayBeRunning),
    section('These may exist, and no state records them. Import or delete each one that does:', atRisk.map(describe)),
    importBlocks ? indent(printableLines(importBlocks.trimEnd()), 2) : [],
    section('The hold ends by itself if the worker accounts for everything. Otherwise, once you have seen to it:', [
      resume,
    ]),
  ]);
}

function section(heading: string, items: readonly string[]): string[] {
  return items.length > 0 ? [heading, ...indent(items.map(printable), 2)] : [];
}

function describe({ component, address, id }: ResourceAtRisk): string {
  return `${component}.${address}${id ? ` [id=${id}]` : ''}`;
}
