import { type Block, textOf } from '#hcl';
import type { Report } from '../diagnostics.js';
import { blocksOfType, lastLabel } from '../loading/body.js';
import { referencesTo } from './module-references.js';

/** Reports what a module has only if it was written to be a root module. */
export function checkRootSettings(blocks: readonly Block[], report: Report): void {
  for (const provider of blocksOfType(blocks, 'provider')) {
    report.error(
      provider.header,
      'Provider block in a module',
      `A component gets its providers from the stack, so its modules may have no provider block, not even an empty one. Configure "${lastLabel(provider)}" in a *.tfcomponent.hcl file and pass it in the component's "providers". A module that needs an alias lists it in configuration_aliases.`,
    );
  }
  for (const { type, header } of blocksOfType(blocks, 'terraform').flatMap(({ body }) => body.blocks)) {
    const detail = `stackd keeps the state of every component, so this ${type} block has no effect. Remove it. To bring existing state along, use "stackd state push".`;
    if (type === 'backend' || type === 'cloud') report.warn(header, 'State settings are ignored', detail);
    // The engines refuse this one.
    if (type === 'state_store') report.error(header, 'State settings in a module', detail);
  }
  for (const span of ['terraform', 'tofu'].flatMap((root) => referencesTo(blocks, root, 'workspace'))) {
    const detail = `A component has no workspace, so there is no ${textOf(span)}. Use a variable, and set it in each deployment's inputs.`;
    report.error(span, 'Invalid reference', detail);
  }
}
