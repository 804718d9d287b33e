import type { NamedValue } from '#contracts';
import type { Value } from '#hcl';
import type { Configuration, DeploymentBlock } from '#stacks';
import type { Code } from './code.js';
import type { Instance } from './scope.js';
import type { Translator } from './translator.js';

/** Something that only the engine can compute. */
export interface Question {
  /** Equal for equal questions. */
  readonly key: string;
  write(translator: Translator): Code;
}

export interface UpstreamOutputs {
  readonly outputs: readonly NamedValue[];
  /** Whether the instance will be applied before its dependants are, so that its outputs may still change. */
  readonly pending: boolean;
}

/** The values from outside the configuration, read once when a run starts. */
export interface PinnedValues {
  /** For each `store` block whose set exists: all its keys, and the values that are read through `stable`. */
  readonly stores: readonly { name: string; keys: readonly string[]; stable: readonly [string, Value][] }[];
  /** For each `upstream_input` block, what its stack has published. */
  readonly upstreams: readonly { name: string; outputs: readonly NamedValue[] }[];
}

/** What compiling needs besides the files. The methods throw `Blocked` when they cannot tell. */
export interface Facts {
  readonly configuration: Configuration;
  readonly deployment: DeploymentBlock;
  readonly pinned: PinnedValues;
  answer(question: Question): Value;
  outputsOf(instance: Instance): UpstreamOutputs;
  /** The value of `context`, in an approval check. */
  readonly context?: Value;
  /** The attributes of `deployment.NAME`, in an approval check or a published output. */
  deploymentAttributes?(name: string): readonly NamedValue[];
}
