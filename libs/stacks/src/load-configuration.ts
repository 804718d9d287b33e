import { type Diagnostic, type EngineName, hasErrors } from '#contracts';
import { readStack } from './components/load-stack.js';
import { readDeployments } from './deployments/load-deployments.js';
import { diagnosticsOnAnyEngine, diagnosticsOnlyOn } from './engines.js';
import { withExcerpt } from './excerpt.js';
import { COMPONENT_FILENAME } from './loading/files.js';
import { Loader } from './loading/loader.js';
import type { Configuration, DeploymentDeclarations, EngineReading } from './model.js';
import type { Folder, RemoteResolver, RemoteSource, SourceTree } from './source-tree.js';
import { validate } from './validation/validate.js';
import { warnOfLossyConditionals } from './warnings/conditionals.js';
import { PhaseRoles } from './warnings/phase-roles.js';

export interface LoadedConfiguration {
  /** Fit to run only if there are no errors and nothing is unresolved. */
  readonly configuration: Configuration;
  readonly diagnostics: Diagnostic[];
  /** Remote sources to fetch before loading again. What they hold may name more. */
  readonly unresolved: RemoteSource[];
}

interface LoadOptions {
  readonly tree: SourceTree;
  readonly resolveRemote?: RemoteResolver;
  /** Whose diagnostics to give. The configuration serves both engines all the same. */
  readonly engine?: EngineName;
}

interface Reading extends Omit<Configuration, 'engines' | 'texts'> {
  readonly diagnostics: Diagnostic[];
  readonly loader: Loader;
}

const ROOT: Folder = { path: '.' };

/** Reads and validates a stack with everything that it names. */
export function loadConfiguration({ tree, resolveRemote, engine }: LoadOptions): LoadedConfiguration {
  const terraform = read(new Loader(tree, 'terraform', resolveRemote));
  const opentofu = terraform.loader.enginesDiffer ? read(new Loader(tree, 'opentofu', resolveRemote)) : terraform;
  const readings = { terraform, opentofu };
  const found = { terraform: terraform.diagnostics, opentofu: opentofu.diagnostics };
  const readingOf = (name: EngineName): EngineReading => ({
    root: readings[name].root,
    errors: diagnosticsOnlyOn(name, found).filter(({ severity }) => severity === 'error'),
  });

  const { root, deployments, lockFile, engineVersion } =
    readings[engine ?? (hasErrors(found.terraform) ? 'opentofu' : 'terraform')];
  const engines = { terraform: readingOf('terraform'), opentofu: readingOf('opentofu') };
  const texts = new Map([...terraform.loader.files.texts, ...opentofu.loader.files.texts]);
  const unresolved = new Map([...terraform.loader.sources.unresolved, ...opentofu.loader.sources.unresolved]);
  return {
    configuration: { root, engines, deployments, lockFile, engineVersion, texts },
    diagnostics: (engine ? found[engine] : diagnosticsOnAnyEngine(found)).toSorted(byPlace),
    unresolved: [...unresolved.values()],
  };
}

function read(loader: Loader): Reading {
  const { files, report } = loader;
  const root = loader.stacks.within(ROOT, () => readStack(ROOT, loader));
  const deployments = readDeployments(ROOT, loader);
  const lockFile = files.optionalText(ROOT, '.terraform.lock.hcl');
  const engineVersion = files.optionalText(ROOT, '.terraform-version')?.trim() || undefined;
  // Whatever packed an archive may have failed to read it, and so have taken along what it excludes.
  files.optionalText(ROOT, '.terraformignore');
  checkNotEmpty(deployments, loader);
  if (!loader.incomplete.has(root)) {
    const items = validate({ root, deployments }, loader);
    new PhaseRoles(items, report).through(root);
    warnOfLossyConditionals(items, deployments, report);
  }

  const diagnostics = report.diagnostics.map((diagnostic) => withExcerpt(diagnostic, files.texts));
  return { root, deployments, lockFile, engineVersion, diagnostics, loader };
}

function checkNotEmpty(deployments: DeploymentDeclarations, { files, report, incomplete }: Loader): void {
  if (files.named(ROOT, COMPONENT_FILENAME).length === 0) {
    const wayOut =
      files.named(ROOT, /\.(tf|tofu)$/).length > 0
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
