import { constantString, type Attribute, type Expression } from '#hcl';
import type { Report } from '../diagnostics.js';
import type { ProviderRequirement } from '../module-model.js';
import { impliedSource, parseProviderSource } from '../provider-source.js';
import { keyName } from './body.js';
import { primitiveText } from './constants.js';

/** One entry of `required_providers`. Old modules give only a version, as in `aws = "~> 3.0"`. */
export function decodeRequirement(entry: Attribute, report: Report): ProviderRequirement {
  const sourceField = fieldOf(entry, 'source');
  const address = sourceField && parseProviderSource(constantString(sourceField) ?? '');
  if (sourceField && !address) {
    const detail = 'Write the source as a literal "NAMESPACE/TYPE" or "HOST/NAMESPACE/TYPE", such as "hashicorp/aws".';
    report.error(sourceField, 'Invalid provider source', detail);
  }

  const versionField = entry.value.kind === 'object' ? fieldOf(entry, 'version') : entry.value;
  const version = versionField && primitiveText(versionField);
  if (versionField && version === undefined) {
    report.error(versionField, 'Invalid provider version', 'Write the version as a literal string, such as "~> 5.0".');
  }
  return { source: impliedSource(entry.name), ...address, ...(version ? { version } : {}), span: entry };
}

export function fieldOf({ value }: Attribute, name: string): Expression | undefined {
  return value.kind === 'object' ? value.items.find(({ key }) => keyName(key) === name)?.value : undefined;
}
