import type { ChangeOutcome, Run } from '#contracts';
import { outcomeCounts, outcomeText, plannedText } from '#diff';
import { aligned, bold, dim, green, indent, paragraphs, printable, red, yellow } from '#report';

const COLOURS: Record<ChangeOutcome, (text: string) => string> = {
  tainted: red,
  failed: red,
  interrupted: yellow,
  unknown: yellow,
  not_begun: dim,
  done: green,
};

/** What became of each resource, as far as the limit, and what to do next. */
export function renderAftermath({ id, deployment, aftermath }: Run, limit = Infinity): string[] {
  if (!aftermath) return [];
  const { resources, nextSteps } = aftermath;
  const rows = resources.slice(0, limit).map((resource) => {
    const { component, address, deposed, outcome, note = '' } = resource;
    const name = `${component}.${address}${deposed ? ` (deposed object ${deposed})` : ''}`;
    return [COLOURS[outcome](printable(outcomeText(resource))), ...[plannedText(resource), name, note].map(printable)];
  });
  const rest = resources.length > limit ? [`and ${resources.length - limit} more: stackd run show ${id}`] : [];
  const steps = nextSteps.flatMap(({ text, command }) => [`- ${text}`, ...(command ? [`    ${command}`] : [])]);
  return paragraphs([
    [
      `${bold(`What became of the changes to ${printable(deployment)}:`)} ${printable(outcomeCounts(aftermath))}`,
      ...indent(
        [
          ...aligned([['OUTCOME', 'PLANNED', 'RESOURCE', ''].map((title) => title && dim(title)), ...rows]),
          ...rest.map(printable),
        ],
        2,
      ),
    ],
    steps.length > 0 ? [bold('What to do next:'), ...indent(steps.map(printable), 2)] : [],
  ]);
}
