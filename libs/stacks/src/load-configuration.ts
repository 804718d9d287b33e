import type { Diagnostic } from '#contracts';
import { readStack } from './components/load-stack.js';
import { readDeployments } from './deployments/load-deployments.js';
import { withExcerpt } from './excerpt.js';
import { COMPONENT_FILENAME } from './loading/files.js';
import { Loader } from './loading/loader.js';
import type { Configuration } from './model.js';
import type { Folder, RemoteResolver, RemoteSource, SourceTree } from './source-tree.js';
import { validate } from './validation/validate.js';

export interface LoadedConfiguration {
  /** Fit to run only if there are no errors and nothing is unresolved. */
  readonly configuration: Configuration;
  readonly diagnostics: Diagnostic[];
  /** Remote sources to fetch before loading again. What they hold may name more. */
  readonly unresolved: RemoteSource[];
}

const ROOT: Folder = { path: '.' };

/** Reads and validates a stack with everything that it names. */
export function loadConfiguration(options: { tree: SourceTree; resolveRemote?: RemoteResolver }): LoadedConfiguration {
  const loader = new Loader(options.tree, options.resolveRemote);
  const { files, report, sources } = loader;
  const configuration: Configuration = {
    root: loader.stacks.within(ROOT, () => readStack(ROOT, loader)),
    deployments: readDeployments(ROOT, loader),
    lockFile: files.optionalText(ROOT, '.terraform.lock.hcl'),
    engineVersion: files.optionalText(ROOT, '.terraform-version')?.trim() || undefined,
    texts: files.texts,
  };
  checkNotEmpty(configuration, loader);
  validate(configuration, loader);

  const diagnostics = report.diagnostics.toSorted(byPlace).map((diagnostic) => withExcerpt(diagnostic, files.texts));
  return { configuration, diagnostics, unresolved: sources.unresolved };
}

function checkNotEmpty({ deployments }: Configuration, { files, report, incomplete }: Loader): void {
  if (files.named(ROOT, COMPONENT_FILENAME).length === 0) {
    const wayOut =
      files.named(ROOT, /\.tf$/).length > 0
        ? 'It looks like a Terraform module. To deploy it, name it as the source of a component block in such a file.'
        : "Give the path of the stack's folder, or start a stack with a component block in such a file.";
    report.add({
      severity: 'error',
      summary: 'No component files',
      detail: `This folder has no *.tfcomponent.hcl file. ${wayOut}`,
    });
  } else if (deployments.deployments.size === 0 && !incomplete.has(deployments)) {
    report.add({
      severity: 'warning',
      summary: 'No deployments',
      detail: 'Unless another stack embeds this one, add a block such as deployment "dev" {} to a *.tfdeploy.hcl file.',
    });
  }
}

function byPlace({ range: a }: Diagnostic, { range: b }: Diagnostic): number {
  if (!a || !b) return Number(Boolean(a)) - Number(Boolean(b));
  if (a.filename !== b.filename) return a.filename < b.filename ? -1 : 1;
  return a.start.line - b.start.line || a.start.column - b.start.column;
}
