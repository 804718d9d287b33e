import type { NamedValue } from '#contracts';
import type { Expression, Value } from '#hcl';
import type { Configuration, DeploymentBlock, OutputBlock, VariableBlock } from '#stacks';
import type { Code } from './code.js';
import type { Program } from './program.js';
import type { Instance, Place, Scope } from './scope.js';

/** Something that only the engine can compute. */
export interface Question {
  /** Equal for equal questions. */
  readonly key: string;
  write(translator: ExpressionWriter): Code;
}

export interface EphemeralSink {
  /** What messages call it. */
  readonly label: string;
  /** The `inputs` of the job's own component, which no other job reads. */
  readonly ownInputs?: Expression;
}

export interface Purpose {
  /** False if identity tokens are replaced by stand-ins: only plans and applies are given identities. */
  readonly tokens: boolean;
  /** The values go to a provider's configuration, which is evaluated afresh at apply. */
  readonly forProvider: boolean;
  /** Set while the value goes to an ephemeral variable or output. */
  readonly ephemeral?: EphemeralSink;
  /** The job plans or applies a destroy. */
  readonly destroys?: boolean;
  /** Gives a reference to the outputs of a login component. Without it they are unknown, and nothing is opened. */
  readonly openLogin?: (writer: ExpressionWriter, login: Instance) => string;
}

/** Adds the user's expressions to a root module. A `string` result is a reference to the value. */
export interface ExpressionWriter {
  readonly program: Program;
  readonly facts: Facts;
  readonly purpose: Purpose;
  /** For an expression whose value is stored: it refuses one that reaches a login component. */
  forStorage(expression: Expression, label: string): ExpressionWriter;
  forEphemeral(sink: EphemeralSink | undefined): ExpressionWriter;
  inline(expression: Expression, place: Place): Code;
  value(expression: Expression, place: Place): string;
  variable(scope: Scope, variable: VariableBlock): string;
  output(scope: Scope, output: OutputBlock): string;
}

export interface UpstreamOutputs {
  readonly outputs: readonly NamedValue[];
  /** Whether the instance will be applied before its dependants are, so that its outputs may still change. */
  readonly pending: boolean;
}

/** The values from outside the configuration, read once when a run starts. */
export interface PinnedValues {
  /** What `plantimestamp()` gives. */
  readonly planTime: string;
  /** For each `store` block whose set exists: all its keys, and the values that are read through `stable`. */
  readonly stores: readonly { name: string; keys: readonly string[]; stable: readonly [string, Value][] }[];
  /** For each `upstream_input` block, what its stack has published. */
  readonly upstreams: readonly { name: string; outputs: readonly NamedValue[] }[];
}

/** Fixed when a run first applies. */
export interface ApplyMoment {
  /** What `timestamp()` gives. */
  readonly time: string;
  /** A random UUID, from which the engine derives each result of `uuid()`. */
  readonly seed: string;
}

/** What compiling needs besides the files. The methods throw `Blocked` when a fact is not available. */
export interface Facts {
  readonly configuration: Configuration;
  readonly deployment: DeploymentBlock;
  readonly pinned: PinnedValues;
  answer(question: Question): Value;
  /** Given the name of the only output that is read, it may leave out the others. */
  outputsOf(instance: Instance, name?: string): UpstreamOutputs;
  /** The value of `context`, in an approval check. */
  readonly context?: Value;
  /** The attributes of `deployment.NAME`, in an approval check or a published output. */
  deploymentAttributes?(name: string, attribute?: string): readonly NamedValue[];
}
