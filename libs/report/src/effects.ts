import type { CarriedFile, Invocation, Provisioner } from '#contracts';
import { triggerText, attributeRows } from '#diff';
import { renderRows, SYMBOLS } from './diff.js';
import { printable, printableLines, quoted, plural, keyText, someOf } from './printable.js';
import { bold, dim, indent, red, yellow } from './text.js';

/** A build can write thousands. */
const MAX_NEW_FILES_LISTED = 20;
const RUN_SYMBOL = yellow('  !');

export function renderInvocation(invocation: Invocation): string[] {
  const { address, type, name } = invocation;
  return [
    `  # ${bold(printable(address))} will be ${yellow('invoked')} ${printable(triggerText(invocation))}`,
    ...block(`action ${quoted(type)} ${quoted(name)}`, renderRows(attributeRows(invocation.arguments, true))),
  ];
}

export function renderProvisioner({ type, when, resources, filename, line, arguments: given }: Provisioner): string[] {
  const written = given.flatMap(({ name, source }) => printableLines(`${keyText(name)} = ${source}`));
  return [
    `  # A provisioner will ${yellow('run')} on ${when === 'create' ? 'creating' : 'destroying'} ${bold(someOf(resources))}`,
    `  # (as written in ${printable(filename)} line ${line})`,
    ...block(`provisioner ${quoted(type)}`, indent(written, 2)),
  ];
}

function block(header: string, lines: readonly string[]): string[] {
  return lines.length === 0
    ? [`${RUN_SYMBOL} ${header} {}`]
    : [`${RUN_SYMBOL} ${header} {`, ...indent(lines, 6), '    }'];
}

export function alteredFileLines(files: readonly CarriedFile[] = []): string[] {
  const altered = files.filter(({ action }) => action !== 'create');
  if (altered.length === 0) return [];
  return [
    `  ${bold(red('Planning altered files of the configuration.'))} The apply gets them as altered, not as uploaded:`,
    ...altered.map(fileLine),
  ];
}

export function newFileLines(files: readonly CarriedFile[] = []): string[] {
  const created = files.filter(({ action }) => action === 'create');
  if (created.length === 0) return [];
  const rest = created.length - MAX_NEW_FILES_LISTED;
  return [
    '  Planning wrote files, which are carried to the apply:',
    ...created.slice(0, MAX_NEW_FILES_LISTED).map(fileLine),
    ...(rest > 0 ? [dim(`    # (${plural(rest, 'more file')}, listed in the console and the API)`)] : []),
  ];
}

function fileLine({ path, action, size }: CarriedFile): string {
  return `    ${SYMBOLS[action]} ${printable(path)} ${dim(`(${size === undefined ? 'removed' : plural(size, 'byte')})`)}`;
}

export function unrecognizedLines(parts: readonly string[] = []): string[] {
  if (parts.length === 0) return [];
  return [
    `  ${bold(red('The apply may do more than is shown.'))} Upgrade stackd, which cannot read:`,
    ...parts.map((part) => `    ${printable(part)}`),
  ];
}
