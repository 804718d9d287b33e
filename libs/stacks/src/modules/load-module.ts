import { isDeepStrictEqual } from 'node:util';
import type { Block } from '#hcl';
import { filenameIn } from '../diagnostics.js';
import { argument, blocksOfType, lastLabel } from '../loading/body.js';
import { primitiveText } from '../loading/constants.js';
import { COMPONENT_FILENAME } from '../loading/files.js';
import type { Loader } from '../loading/loader.js';
import { refuseMissingFiles } from '../loading/missing-files.js';
import type { LocatedSource } from '../loading/sources.js';
import type { Module, ModuleBlock, ModuleCall, ModuleOutput } from '../module-model.js';
import type { Folder } from '../source-tree.js';
import { MODULE_FILENAME, moduleFilenames, readModuleBlocks } from './module-files.js';
import { moduleProviders } from './module-providers.js';
import { callsWith, referencesTo } from './module-references.js';
import { checkRootSettings } from './root-settings.js';
import { type Given, SourceValues } from './source-values.js';

export function loadComponentModule(
  source: LocatedSource | undefined,
  given: Given,
  loader: Loader,
): Module | undefined {
  const module = loadModule(source, given, loader);
  if (!source || !module || module.files.length > 0) return module;

  const detail = `${filenameIn(module.folder, '.')} has no .tf files. ${adviceForEmpty(module.folder, loader)}`;
  loader.report.error(source.span, 'Module not found', detail);
  return undefined;
}

function adviceForEmpty(folder: Folder, { files }: Loader): string {
  if (files.named(folder, MODULE_FILENAME.opentofu).length > 0) {
    return 'Only OpenTofu reads its .tofu files. Choose it with "stackd stack set --engine opentofu".';
  }
  const isStack = files.named(folder, COMPONENT_FILENAME).length > 0;
  return isStack ? 'It holds a stack: embed it with a "stack" block.' : 'Point "source" at a Terraform module.';
}

function loadModule(source: LocatedSource | undefined, given: Given, loader: Loader): Module | undefined {
  const folder = source?.folder;
  const fits = ({ sourceInputs }: Module): boolean =>
    [...sourceInputs].every(([name, value]) => isDeepStrictEqual(given(name), value));
  return folder && loader.modules.load(folder, source.span, () => readModule(folder, given, loader), fits);
}

function readModule(folder: Folder, given: Given, loader: Loader): Module | undefined {
  const files = moduleFilenames(folder, loader);
  const located = readModuleBlocks(folder, files, loader);
  const blocks = (located ?? []).map(({ block }) => block);
  refuseMissingFiles(folder, MODULE_FILENAME[loader.engine], blocks, loader);
  if (!located) return undefined;

  checkRootSettings(blocks, loader.report);
  const values = new SourceValues(blocks, given);
  const calls = located
    .filter(({ block }) => block.type === 'module')
    .flatMap((call) => decodeCall(call, folder, values, loader));
  const variables = blocksOfType(blocks, 'variable').map((block) => ({
    ...decodeValue(block),
    type: argument(block, 'type'),
    default: argument(block, 'default'),
  }));

  return {
    folder,
    files,
    blocks,
    variables: new Map(variables.map((variable) => [variable.name, variable])),
    outputs: new Map(blocksOfType(blocks, 'output').map((block) => [lastLabel(block), decodeValue(block)])),
    ...moduleProviders(blocks, calls, loader.report),
    calls,
    sourceInputs: values.read,
    imports: located.filter(({ block }) => block.type === 'import'),
    rootPaths: referencesTo(blocks, 'path', 'root'),
    applyingReads: referencesTo(blocks, 'terraform', 'applying'),
    planTimes: callsWith(blocks, 'plantimestamp').filter(
      (call) => /^(core::)?plantimestamp$/.test(call.name) && call.arguments.length === 0,
    ),
  };
}

function decodeValue(block: Block): ModuleOutput {
  const isSet = (name: string): boolean => {
    const flag = argument(block, name);
    return flag !== undefined && primitiveText(flag) === 'true';
  };
  return { name: lastLabel(block), header: block.header, sensitive: isSet('sensitive'), ephemeral: isSet('ephemeral') };
}

function decodeCall({ file, block }: ModuleBlock, folder: Folder, values: SourceValues, loader: Loader): ModuleCall[] {
  const source = loader.sources.locate(block, folder, (name) => constantArgument(block, name, values, loader));
  if (!source) return [];
  const { address, remote } = source;
  const module = loadModule(source, values.givenTo(block), loader);
  return [{ file, block, name: lastLabel(block), source: address, remote, module }];
}

function constantArgument(block: Block, name: string, values: SourceValues, { report }: Loader): string | undefined {
  const expression = argument(block, name);
  const text = expression && values.text(expression);
  if (expression && text === undefined) {
    const detail = `Sources are fetched once for all deployments, before any engine runs. So "${name}" must be a string of constants, locals and variables that are set to constants, with no function, condition or variable of a stack.`;
    report.error(expression, `Invalid ${name} argument`, detail);
  }
  return text;
}
