import {
  describeFileChange,
  describeSourceChange,
  type ConfigurationDiff,
  type FileChange,
  type FileChanges,
  type SourceChange,
} from '#contracts';
import { bold, cyan, dim, green, paragraphs, printable, printableWithTabs, red, yellow } from '#report';

const COLOURS: Record<string, (text: string) => string> = { '+': green, '-': red, '@': cyan, '\\': dim };

export function renderConfigurationDiff(diff: ConfigurationDiff, stack: string): string[] {
  const { configurationId, deployment, baseId, sources, complete } = diff;
  const heading = baseId
    ? `Changes from ${baseId}, which deployment "${deployment}" last applied, to ${configurationId}:`
    : `Deployment "${deployment}" has no applied configuration, so all of ${configurationId} is new:`;
  const changes = paragraphs([renderFiles(diff), ...sources.map(renderSource)]);
  const advice = `This diff is incomplete. Read the rest with "stackd configuration download ${configurationId} --stack ${stack}".`;
  return paragraphs([
    [printable(heading)],
    changes.length > 0 ? changes : ['No file differs.'],
    complete ? [] : [yellow(printable(advice))],
  ]);
}

function renderSource(source: SourceChange): string[] {
  return paragraphs([[bold(printable(`══ Remote source ${describeSourceChange(source)}`))], renderFiles(source)]);
}

function renderFiles({ files, truncated }: FileChanges): string[] {
  return paragraphs([...files.map(renderFile), truncated ? [yellow('More files may differ than are listed.')] : []]);
}

function renderFile(change: FileChange): string[] {
  const lines = change.lines.map((line) => (COLOURS[line.charAt(0)] ?? String)(printableWithTabs(line)));
  return [bold(printable(`── ${change.path}: ${describeFileChange(change)}`)), ...lines];
}
