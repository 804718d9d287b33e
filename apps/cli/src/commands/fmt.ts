import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { type Diagnostic, errorDiagnostic } from '#contracts';
import { isUtf8Text, notUtf8, parseNative } from '#hcl';
import { printable, renderDiagnostics } from '#report';
import { COMPONENT_FILENAME, DEPLOYMENT_FILENAME, withExcerpt } from '#stacks';
import { CommandError } from '../failure.js';
import { stackFolder } from '../target.js';
import type { Terminal } from '../terminal/terminal.js';

// Not imported: it cannot be bundled, and its declarations would give all code the browser's types.
const require = createRequire(import.meta.url);
const { format } = require('@cdktn/hcl-tools') as { format: (text: string) => Promise<string> };

export async function fmt(terminal: Terminal, { dir, check }: { dir?: string; check?: true }): Promise<void> {
  const folder = stackFolder(dir);
  const files = stackFilesIn(folder);
  if (files.length === 0) {
    throw new CommandError(
      `There are no stack files in ${folder}`,
      'Format modules with "terraform fmt" or "tofu fmt".',
    );
  }
  const diagnostics: Diagnostic[] = [];
  const changed: string[] = [];
  for (const file of files) {
    const [bytes, filename] = [readFileSync(file), path.relative(folder, file)];
    const errors = errorsIn(bytes, filename);
    diagnostics.push(...errors);
    if (errors.length > 0) continue;
    const formatted = await formatAsSaved(bytes.toString());
    if (formatted === bytes.toString()) continue;
    if (!check) writeFileSync(file, formatted);
    changed.push(filename);
  }
  if (diagnostics.length > 0 || (check && changed.length > 0)) terminal.exitStatus = 1;
  terminal.report({ diagnostics, files: changed }, changed.map(printable));
  if (!terminal.json) terminal.warn(renderDiagnostics(diagnostics));
}

/** Follows no link, so that nothing outside the folder is rewritten. */
function stackFilesIn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith('.') && name !== 'node_modules')
    .flatMap((entry) => {
      const child = path.join(folder, entry.name);
      if (entry.isDirectory()) return stackFilesIn(child);
      const isStackFile = [COMPONENT_FILENAME, DEPLOYMENT_FILENAME].some((pattern) => pattern.test(entry.name));
      return entry.isFile() && isStackFile && entry.name.endsWith('.hcl') ? [child] : [];
    })
    .sort();
}

/** The formatter takes any text, and would garble a file whose brackets do not match. */
function errorsIn(bytes: Buffer, filename: string): Diagnostic[] {
  if (!isUtf8Text(bytes)) return [errorDiagnostic('Invalid character encoding', notUtf8(filename))];
  const texts = new Map([[filename, new TextDecoder().decode(bytes)]]);
  const { problems } = parseNative(bytes.toString(), filename);
  return problems.map((problem) => withExcerpt({ severity: 'error', ...problem }, texts));
}

/** Keeps a byte-order mark and CRLF, so that a checkout on Windows passes the same check. */
async function formatAsSaved(text: string): Promise<string> {
  const mark = text.startsWith('\uFEFF') ? '\uFEFF' : '';
  const formatted = await format(text.slice(mark.length).replaceAll('\r\n', '\n'));
  return mark + (text.includes('\r\n') ? formatted.replaceAll('\n', '\r\n') : formatted);
}
