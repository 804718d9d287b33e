import { textOf, type Block, type Body } from '#hcl';
import { filenameIn, type Report } from '../diagnostics.js';
import { argument, blocksOfType, declareAll, namedValues } from '../loading/body.js';
import { checkFile } from '../loading/check-schema.js';
import { Constants } from '../loading/constants.js';
import { COMPONENT_FILENAME } from '../loading/files.js';
import type { Loader } from '../loading/loader.js';
import { refuseMissingFiles } from '../loading/missing-files.js';
import { COMPONENT_FILE } from '../loading/schemas.js';
import type { ComponentBlock, RemovedBlock, StackBlock, StackDeclarations } from '../model.js';
import { loadComponentModule } from '../modules/load-module.js';
import { givenByComponent } from '../modules/source-values.js';
import type { Folder } from '../source-tree.js';
import { decodeCallArguments, decodeFrom } from './call-arguments.js';
import { decodeMoved } from './moved.js';
import { decodeProviderAssignments, type ProviderScope } from './provider-assignments.js';
import { decodeProvider, decodeRequiredProviders } from './providers.js';
import { decodeOutput, decodeVariable } from './values.js';

type Scope = ProviderScope & Pick<StackDeclarations, 'folder' | 'locals'>;

const LANGUAGE_EDITION = 'TFStack2023';

/** Reads the component files of a folder, and all modules and stacks that they name. */
export function readStack(folder: Folder, loader: Loader): StackDeclarations {
  const { files, report } = loader;
  const names = files.named(folder, COMPONENT_FILENAME);
  const bodies = names.flatMap((name) => files.parseStackFile(folder, name) ?? []);
  for (const body of bodies) checkEdition(body, report);
  const blocks = bodies.flatMap((body) => checkFile(body, COMPONENT_FILE, report));
  if (names.length > 0) refuseMissingFiles(folder, COMPONENT_FILENAME, blocks, loader);
  const all = (type: string): Block[] => blocksOfType(blocks, type);

  const requiredProviders = decodeRequiredProviders(all('required_providers'), blocks[0]?.header, report);
  const variables = declareAll(all('variable'), report, (block) => decodeVariable(block, report));
  const scope = { folder, requiredProviders, variables, locals: namedValues(all('locals'), 'local value', report) };
  const stack: StackDeclarations = {
    ...scope,
    providers: declareAll(
      all('provider'),
      report,
      (block) => decodeProvider(block, requiredProviders),
      ({ labels }) => labels.join('.'),
    ),
    components: declareAll(all('component'), report, (block) => decodeComponent(block, scope, loader)),
    stacks: declareAll(all('stack'), report, (block) => decodeStack(block, scope, loader)),
    outputs: declareAll(all('output'), report, (block) => decodeOutput(block, report)),
    removed: all('removed').flatMap((block) => decodeRemoved(block, scope, loader) ?? []),
    moved: all('moved').flatMap((block) => decodeMoved(block, report) ?? []),
  };
  if (bodies.length === 0 || bodies.length < names.length) loader.incomplete.add(stack);
  return stack;
}

function checkEdition({ attributes }: Body, report: Report): void {
  const edition = attributes.find(({ name }) => name === 'language')?.value;
  if (!edition || textOf(edition) === LANGUAGE_EDITION) return;
  report.error(edition, 'Unsupported language edition', `The only edition is the keyword ${LANGUAGE_EDITION}.`);
}

function decodeComponent(block: Block, scope: Scope, loader: Loader): ComponentBlock {
  const given = givenByComponent(argument(block, 'inputs'), scope.locals);
  const module = loadComponentModule(loader.sources.locate(block, scope.folder), given, loader);
  const providers = decodeProviderAssignments(block, module, scope, loader.report);
  return { kind: 'component', ...decodeCallArguments(block, loader.report), module, providers };
}

function decodeStack(block: Block, scope: Scope, loader: Loader): StackBlock {
  const call = { kind: 'stack', ...decodeCallArguments(block, loader.report) } as const;
  const source = loader.sources.locate(block, scope.folder);
  const folder = source?.folder;
  if (!folder) return call;

  if (loader.files.named(folder, COMPONENT_FILENAME).length === 0) {
    const detail = `${filenameIn(folder, '.')} has no *.tfcomponent.hcl files. If it holds a Terraform module, use a "component" block.`;
    loader.report.error(source.span, 'Embedded stack not found', detail);
    return call;
  }
  const declarations = loader.stacks.load(folder, source.span, () => readStack(folder, loader));
  return declarations && !loader.incomplete.has(declarations) ? { ...call, declarations } : call;
}

function decodeRemoved(block: Block, scope: Scope, loader: Loader): RemovedBlock | undefined {
  const from = decodeFrom(block, loader.report);
  const last = from?.at(-1);
  if (!from || !last) return undefined;

  const providers = argument(block, 'providers');
  if (providers && last.kind === 'stack') {
    const detail = 'An embedded stack configures its own providers, or takes them in "inputs". Remove "providers".';
    loader.report.error(providers, 'Providers given to a removed stack', detail);
  }
  const [lifecycle] = blocksOfType(block.body.blocks, 'lifecycle');
  const destroy = (lifecycle && new Constants(loader.report).flag(lifecycle, 'destroy')) ?? true;
  const call = last.kind === 'component' ? decodeComponent(block, scope, loader) : decodeStack(block, scope, loader);
  return { from, destroy, call: { ...call, name: last.name } };
}
