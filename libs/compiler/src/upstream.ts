import { type NamedValue, ROOT_MODULE, type RootModule } from '#contracts';
import { hasUnknown, quoteString, textsIn, type Value, type ValuePath, writeValue } from '#hcl';

/** One output of another component that a root module reads. */
export interface UpstreamUse {
  readonly component: string;
  /** As planned. */
  readonly output: NamedValue;
  /** A provider takes the applied value at apply, whatever was planned: it may be a short-lived credential. */
  readonly followsApply: boolean;
}

/** Gives an output's value once its component is applied. */
export type AppliedValues = (use: UpstreamUse) => NamedValue;

export const UPSTREAM_FILE = 'upstream.tf';

export function upstreamName(index: number): string {
  return `upstream_${index}`;
}

function isLate({ output, followsApply }: UpstreamUse): boolean {
  return followsApply || hasUnknown(output.value);
}

export function writeUpstreamFile(uses: readonly UpstreamUse[]): string {
  // timestamp() is unknown while planning, so the file is read only at apply.
  const late = `late = templatefile("${ROOT_MODULE.lateFile}\${substr(timestamp(), 0, 0)}", {})\n`;
  const values = uses.map((use, index) => `${upstreamName(index)} = ${writeUse(use, `local.late[${index}]`)}\n`);
  return `locals {\n${uses.some(isLate) ? late : ''}${values.join('')}}\n`;
}

function writeUse({ output, followsApply }: UpstreamUse, late: string): string {
  const planned = writeValue(output.value, (path) => late + writePath(path));
  // An index, because a conditional would unify the types of its arms.
  const value = followsApply ? `[${planned}, ${late}][terraform.applying ? 1 : 0]` : planned;
  return output.sensitive ? `sensitive(${value})` : value;
}

function writePath(path: ValuePath): string {
  return path.map((step) => `[${typeof step === 'string' ? quoteString(step) : step}]`).join('');
}

export function writeLateFile(uses: readonly UpstreamUse[], applied: AppliedValues): string {
  const items = uses.map((use): Value => (isLate(use) ? applied(use).value : { kind: 'null', type: 'dynamic' }));
  return `\${${writeValue({ kind: 'tuple', items })}}`;
}

/** The same root module, to be evaluated again with what its upstream components really gave. */
export function withAppliedValues(
  module: RootModule,
  uses: readonly UpstreamUse[],
  applied: AppliedValues,
): RootModule {
  const text = writeUpstreamFile(uses.map((use) => ({ ...use, output: applied(use), followsApply: false })));
  return { ...module, files: module.files.map((file) => (file.path === UPSTREAM_FILE ? { ...file, text } : file)) };
}

/** A job's secrets, with the sensitive outputs that its upstream components really gave. */
export function withAppliedSecrets(
  { secrets = [], uses }: { secrets?: readonly string[]; uses: readonly UpstreamUse[] },
  applied: AppliedValues,
): string[] {
  const outputs = uses.map(applied).filter(({ sensitive }) => sensitive);
  return [...new Set([...secrets, ...outputs.flatMap(({ value }) => textsIn(value))])];
}
