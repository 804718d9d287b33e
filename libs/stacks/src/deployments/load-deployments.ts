import type { Block } from '#hcl';
import type { Report } from '../diagnostics.js';
import { argument, blocksOfType, declareAll, lastLabel, namedValues, requiredArgument } from '../loading/body.js';
import { checkFile } from '../loading/check-schema.js';
import { Constants } from '../loading/constants.js';
import { DEPLOYMENT_FILENAME } from '../loading/files.js';
import type { Loader } from '../loading/loader.js';
import { DEPLOYMENT_FILE } from '../loading/schemas.js';
import type { Declaration, DeploymentBlock, DeploymentDeclarations, StoreBlock, UpstreamInputBlock } from '../model.js';
import type { Folder } from '../source-tree.js';
import { blockNamedBy, decodeGroup, decodeOrchestrateRules, decodeRule } from './approval.js';
import { decodeDependsOn } from './order.js';

export function readDeployments(folder: Folder, loader: Loader): DeploymentDeclarations {
  const { files, report } = loader;
  const names = files.named(folder, DEPLOYMENT_FILENAME);
  const bodies = names.flatMap((name) => files.parseStackFile(folder, name) ?? []);
  const blocks = bodies.flatMap((body) => checkFile(body, DEPLOYMENT_FILE, report));
  const declare = <Declared>(type: string, decode: (block: Block) => Declared): Map<string, Declared> =>
    declareAll(blocksOfType(blocks, type), report, decode);

  const locals = namedValues(blocksOfType(blocks, 'locals'), 'local value', report);
  const constants = new Constants(report, locals);
  const approvalRules = declare('deployment_auto_approve', (block) => decodeRule(block, report));
  const groups = declare('deployment_group', (block) => decodeGroup(block, approvalRules, constants, report));
  const deploymentBlocks = declare('deployment', (block) => block);

  const declarations: DeploymentDeclarations = {
    locals,
    groups,
    approvalRules,
    deployments: declare('deployment', (block) => ({
      ...decodeDeployment(block, groups, constants, report),
      dependsOn: decodeDependsOn(block, deploymentBlocks, constants, report),
    })),
    identityTokens: declare('identity_token', (block) => ({
      ...declarationOf(block),
      audience: requiredArgument(block, 'audience'),
    })),
    stores: declare('store', (block) => decodeStore(block, constants, report)),
    upstreamInputs: declare('upstream_input', (block) => decodeUpstreamInput(block, constants, report)),
    publishOutputs: declare('publish_output', (block) => ({
      ...declarationOf(block),
      value: requiredArgument(block, 'value'),
      description: constants.string(block, 'description'),
    })),
    orchestrateRules: decodeOrchestrateRules(blocksOfType(blocks, 'orchestrate'), report),
  };
  if (bodies.length < names.length) loader.incomplete.add(declarations);
  return declarations;
}

function declarationOf(block: Block): Declaration {
  return { name: lastLabel(block), header: block.header };
}

function decodeDeployment(
  block: Block,
  groups: DeploymentDeclarations['groups'],
  constants: Constants,
  report: Report,
): Omit<DeploymentBlock, 'dependsOn'> {
  const group = argument(block, 'deployment_group');
  return {
    ...declarationOf(block),
    inputs: argument(block, 'inputs'),
    group: group && blockNamedBy(constants.follow(group), 'deployment_group', groups, report),
    destroy: constants.flag(block, 'destroy') ?? false,
    imported: [constants.flag(block, 'import'), constants.flag(block, 'migrate')].includes(true),
  };
}

function decodeStore(block: Block, constants: Constants, report: Report): StoreBlock {
  const [type] = block.labels;
  if (type !== 'varset') {
    report.error(block.header, 'Unsupported store type', `The only type of store is "varset", not "${type}".`);
  } else if (!argument(block, 'id') === !argument(block, 'name')) {
    report.error(block.header, 'Invalid store', 'Name the variable set with exactly one of "id" and "name".');
  }
  const id = constants.string(block, 'id');
  return {
    ...declarationOf(block),
    variableSet: id === undefined ? { name: constants.string(block, 'name') ?? '' } : { id },
    category: constants.choice(block, 'category', ['terraform', 'env']) ?? 'terraform',
  };
}

function decodeUpstreamInput(block: Block, constants: Constants, report: Report): UpstreamInputBlock {
  constants.choice(block, 'type', ['stack']);
  const source = constants.string(block, 'source');
  const [organization = '', project = '', stack = ''] = source?.split('/').slice(-3) ?? [];
  if (source !== undefined && [organization, project, stack].includes('')) {
    const detail = 'Write the source as "HOST/ORGANIZATION/PROJECT/STACK".';
    report.error(requiredArgument(block, 'source'), 'Invalid upstream source', detail);
  }
  return { ...declarationOf(block), organization, project, stack };
}
