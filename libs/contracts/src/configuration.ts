import { z } from 'zod';
import { Timestamp } from './common.js';
import { Diagnostic } from './diagnostic.js';

export const UploadQuery = z.object({
  /** The stack's folder within the archive. */
  directory: z.string().max(1000).default('.'),
});
export type UploadQuery = z.infer<typeof UploadQuery>;

/** A remote source as it was fetched. The label is its address and version, without credentials. */
const StoredSource = z.object({ id: z.string(), label: z.string() });
export type StoredSource = z.infer<typeof StoredSource>;

export const ConfigurationSummary = z.object({
  id: z.string(),
  stack: z.string(),
  /** The stack's folder within the archive. */
  directory: z.string(),
  deployments: z.array(z.string()),
  /** The deployments that last applied it. */
  appliedTo: z.array(z.string()),
  sources: z.array(StoredSource),
  author: z.string(),
  /** Its author could only plan, so it is never applied. */
  speculative: z.boolean(),
  /** The deployments that its author's role was for, or null for the whole stack. Its rules count only there. */
  authorDeployments: z.array(z.string()).nullable(),
  createdAt: Timestamp,
});
export type ConfigurationSummary = z.infer<typeof ConfigurationSummary>;

export const UploadedConfiguration = ConfigurationSummary.extend({
  /** Warnings only: an upload with errors is refused. */
  diagnostics: z.array(Diagnostic),
});
export type UploadedConfiguration = z.infer<typeof UploadedConfiguration>;

export const ArchiveQuery = z.object({
  /** The id of one of its remote sources. By default, the upload itself. */
  source: z.string().max(100).optional(),
});
export type ArchiveQuery = z.infer<typeof ArchiveQuery>;

export const DiffQuery = z.object({
  /** The one whose last applied configuration to compare with. */
  deployment: z.string().max(200),
});
export type DiffQuery = z.infer<typeof DiffQuery>;

export const FileVersion = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('file'), mode: z.string(), size: z.number().int() }),
  z.object({ kind: z.literal('link'), target: z.string() }),
]);
export type FileVersion = z.infer<typeof FileVersion>;

export const FileChange = z.object({
  /** From the stack's folder, or from the root of a remote source. */
  path: z.string(),
  before: FileVersion.nullable(),
  after: FileVersion.nullable(),
  /** `same`: only a mode or a link differs, or the file is empty. `omitted`: past the limits of a diff. */
  content: z.enum(['text', 'binary', 'same', 'omitted']),
  /** For text, the hunks of a unified diff. */
  lines: z.array(z.string()),
});
export type FileChange = z.infer<typeof FileChange>;

export const FileChanges = z.object({
  files: z.array(FileChange),
  /** More files may differ than are listed. */
  truncated: z.boolean(),
});
export type FileChanges = z.infer<typeof FileChanges>;

export const SourceChange = FileChanges.extend({ before: StoredSource.nullable(), after: StoredSource.nullable() });
export type SourceChange = z.infer<typeof SourceChange>;

export const ConfigurationDiff = FileChanges.extend({
  configurationId: z.string(),
  deployment: z.string(),
  /** What the deployment last applied. If nothing, every file is new. */
  baseId: z.string().nullable(),
  sources: z.array(SourceChange),
  /** Nothing was omitted or truncated. */
  complete: z.boolean(),
});
export type ConfigurationDiff = z.infer<typeof ConfigurationDiff>;

const CONTENT_NOTES = { binary: 'binary', omitted: 'content not shown' };

/** What happened to a file, apart from its lines. It may hold a link's target, which is a user's text. */
export function describeFileChange({ before, after, content }: FileChange): string {
  const isShown = content === 'text' || content === 'same';
  const describe = (version: FileVersion): string =>
    version.kind === 'link'
      ? `link to ${JSON.stringify(version.target)}`
      : `mode ${version.mode}${isShown ? '' : `, ${version.size} bytes`}`;
  const versions = [before, after].flatMap((version) => (version ? describe(version) : []));
  const notes = [
    before && after ? 'changed' : after ? 'added' : 'removed',
    !isShown && CONTENT_NOTES[content],
    versions[0] !== versions[1] && versions.join(' → '),
  ];
  return notes.filter(Boolean).join(', ');
}

export function describeSourceChange({ before, after }: SourceChange): string {
  if (!before || !after) return `${(before ?? after)?.label}: ${after ? 'added' : 'removed'}`;
  return before.label === after.label ? `${after.label}: changed` : `${before.label} → ${after.label}`;
}
