import type { Block, Expression, Span, Value } from '#hcl';
import type { Folder } from './source-tree.js';

/**
 * A provider's source address in lower case: `hashicorp/aws`, `example.com/acme/widget` or
 * `terraform.io/builtin/terraform`. Either engine's own registry is left out, so one address serves both.
 */
export type ProviderSource = string;

export interface ProviderRequirement {
  readonly source: ProviderSource;
  /** The registry's host, if the file spells out either engine's own. The engines treat the two as different providers. */
  readonly explicitHost?: string;
  readonly version?: string;
  readonly span: Span;
}

/** One provider configuration that a module expects of its caller. */
export interface ProviderSlot {
  readonly source: ProviderSource;
  readonly alias?: string;
}

/** What stackd needs to know of a Terraform module. The engine reads the rest. */
export interface Module {
  readonly folder: Folder;
  /** The names of the files that were read. */
  readonly files: readonly string[];
  /** The top-level blocks of those files, with override files merged in. */
  readonly blocks: readonly Block[];
  readonly variables: ReadonlyMap<string, ModuleVariable>;
  readonly outputs: ReadonlyMap<string, ModuleOutput>;
  /** By local name, as declared in `required_providers`. */
  readonly requiredProviders: ReadonlyMap<string, ProviderRequirement>;
  /** The aliases in `configuration_aliases`: the engine wants each passed, used or not. */
  readonly aliases: readonly Required<ProviderSlot>[];
  /** The configurations that resources here, or in modules below, get from this module's caller. */
  readonly usedProviders: readonly ProviderSlot[];
  /** The local names of the default configurations that its calls list in `providers`, and what each stands for. */
  readonly handedOn: ReadonlyMap<string, ProviderSource>;
  /** Every provider that this module or one below declares or implies, once for each constraint. */
  readonly treeRequirements: readonly ProviderRequirement[];
  /** Those of them that a resource, a function or the `providers` of a call names. */
  readonly treeUses: ReadonlySet<ProviderSource>;
  readonly calls: readonly ModuleCall[];
  /** What its caller gave for the variables that decide a `source` or `version`, here or below. */
  readonly sourceInputs: ReadonlyMap<string, GivenValue>;
  readonly imports: readonly ModuleBlock[];
  /** The places that read `path.root`. */
  readonly rootPaths: readonly Span[];
  /** The places that read `terraform.applying`. */
  readonly applyingReads: readonly Span[];
  /** The calls of `plantimestamp()`. */
  readonly planTimes: readonly Span[];
}

/** A constant string, number or bool, or why there is none. */
export type GivenValue = Extract<Value, { value: unknown }> | 'unset' | 'computed';

export interface ModuleVariable {
  readonly name: string;
  readonly header: Span;
  readonly type?: Expression;
  readonly default?: Expression;
  readonly sensitive: boolean;
  readonly ephemeral: boolean;
}

export interface ModuleOutput {
  readonly name: string;
  readonly header: Span;
  readonly sensitive: boolean;
  readonly ephemeral: boolean;
}

/** A block, and the name within the module's folder of the file that has it. */
export interface ModuleBlock {
  readonly file: string;
  readonly block: Block;
}

export interface ModuleCall extends ModuleBlock {
  readonly name: string;
  /** As written, with its constants filled in. */
  readonly source: string;
  readonly remote: boolean;
  /** Absent if the source is remote and not fetched, or could not be read. */
  readonly module?: Module;
}
