import type { Block } from '#hcl';
import type { Report } from '../diagnostics.js';
import { argument, blocksOfType, lastLabel, requiredArgument } from '../loading/body.js';
import { Constants } from '../loading/constants.js';
import type { OutputBlock, VariableBlock } from '../model.js';

export function decodeVariable(block: Block, report: Report): VariableBlock {
  return {
    ...decodeTyped(block, report),
    default: argument(block, 'default'),
    validations: blocksOfType(block.body.blocks, 'validation'),
  };
}

export function decodeOutput(block: Block, report: Report): OutputBlock {
  return { ...decodeTyped(block, report), value: requiredArgument(block, 'value') };
}

function decodeTyped(block: Block, report: Report): Omit<OutputBlock, 'value'> {
  const constants = new Constants(report);
  return {
    name: lastLabel(block),
    header: block.header,
    type: requiredArgument(block, 'type'),
    description: constants.string(block, 'description'),
    sensitive: constants.flag(block, 'sensitive') ?? false,
    ephemeral: constants.flag(block, 'ephemeral') ?? false,
  };
}
