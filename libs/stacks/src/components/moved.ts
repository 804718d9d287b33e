import type { Block } from '#hcl';
import type { Report } from '../diagnostics.js';
import { argument, unwrapped } from '../loading/body.js';
import type { MovedBlock, MoveEnd } from '../model.js';
import { type PathStep, writtenPath } from '../path.js';

const WHAT: Record<PathStep['kind'], string> = {
  stack: 'an embedded stack',
  component: 'a component',
  module: 'a child module',
  resource: 'a resource',
};

export function decodeMoved(block: Block, report: Report): MovedBlock | undefined {
  const [from, to] = [decodeEnd(block, 'from', report), decodeEnd(block, 'to', report)];
  const [source, target] = [from?.path.at(-1), to?.path.at(-1)];
  if (!from || !to || !source || !target) return undefined;

  const mismatch = mismatchOf(source, target);
  if (!mismatch) return { header: block.header, forEach: argument(block, 'for_each'), from, to };
  report.error(to.span, 'Move between different things', mismatch);
  return undefined;
}

function decodeEnd(block: Block, name: 'from' | 'to', report: Report): MoveEnd | undefined {
  const span = argument(block, name);
  const path = span && writtenPath(unwrapped(span));
  if (span && !path) {
    const detail = `"${name}" must be the address of a component, an embedded stack, or a resource or child module in a component, such as component.app["eu"], stack.region.component.app or component.app.aws_s3_bucket.logs. Data sources need no move.`;
    report.error(span, `Invalid ${name} argument`, detail);
  }
  return span && path && { span, path };
}

/** A component is a module, so each of the two can become the other. */
function mismatchOf(source: PathStep<unknown>, target: PathStep<unknown>): string | undefined {
  const [from, to] = [source, target].map(({ kind, name }) => ({
    kind: kind === 'component' ? 'module' : kind,
    type: kind === 'resource' ? name.split('.')[0] : undefined,
  }));
  if (from?.kind !== to?.kind)
    return `"from" names ${WHAT[source.kind]}, and "to" names ${WHAT[target.kind]}. Write the whole new address.`;
  if (from?.type === to?.type) return undefined;
  return `A move keeps a resource's type, and this one goes from ${from?.type} to ${to?.type}. Change the type with a moved block in the module, where the provider can convert it.`;
}
