import { isDenial, type PolicyCheck, type PolicyFinding } from '#contracts';
import { plural, printable, printableLines } from './printable.js';
import { bold, green, indent, paragraphs, red, yellow } from './text.js';

const HEADINGS = {
  deny: (policy: string) => red(`Denied by policy ${policy}`),
  error: (policy: string) => red(`Policy ${policy} could not be evaluated`),
  warn: (policy: string) => yellow(`Warning from policy ${policy}`),
};

/** Denials first. Messages of one rule for one component share a heading. */
export function policyLines(check: PolicyCheck | undefined): string[] {
  if (!check) return [];
  const groups = new Map<string, Set<string>>();
  for (const finding of check.findings.toSorted((a, b) => a.level.localeCompare(b.level))) {
    const heading = headingOf(finding);
    groups.set(heading, (groups.get(heading) ?? new Set<string>()).add(finding.message));
  }
  const blocks = [...groups].map(([heading, messages]) => [
    heading,
    ...indent([...messages].flatMap(printableLines), 2),
  ]);
  const summary = policySummary(check);
  return paragraphs([
    ...blocks,
    [`${bold('Policy:')} ${check.findings.some(isDenial) ? red(summary) : green(summary)}.`],
  ]);
}

export function policySummary({ findings }: PolicyCheck): string {
  const denials = findings.filter(isDenial).length;
  const warnings = findings.length - denials;
  return [
    denials > 0 ? plural(denials, 'denial') : 'passed',
    ...(warnings > 0 ? [plural(warnings, 'warning')] : []),
  ].join(', ');
}

/** For a wider audience than the stack's readers. */
export function withoutSensitiveMessages(check: PolicyCheck, url: string | undefined): PolicyCheck {
  const message = `The message is not shown here, since the plan holds a sensitive value.${url ? ` Read it at ${url}` : ''}`;
  return { ...check, findings: check.findings.map((each) => (each.sensitive ? { ...each, message } : each)) };
}

function headingOf({ level, policy, rule, component }: PolicyFinding): string {
  return `${bold(HEADINGS[level](printable(policy)))}${rule ? ` (${printable(rule)})` : ''} in ${printable(component)}:`;
}
