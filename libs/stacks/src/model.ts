import type { Diagnostic, EngineName } from '#contracts';
import type { Attribute, Block, Body, Expression, Span } from '#hcl';
import type { Module, ProviderRequirement, ProviderSlot } from './module-model.js';
import type { Path } from './path.js';
import type { Folder } from './source-tree.js';

/** What the component and deployment files declare, with the modules as one engine reads them. */
export interface Declarations {
  readonly root: StackDeclarations;
  readonly deployments: DeploymentDeclarations;
}

/** Everything that one upload declares. A run needs the `root` of its own engine: see `forEngine`. */
export interface Configuration extends Declarations {
  readonly engines: Readonly<Record<EngineName, EngineReading>>;
  /** The text of the stack's `.terraform.lock.hcl`. */
  readonly lockFile?: string;
  /** What the stack's `.terraform-version` asks for. */
  readonly engineVersion?: string;
  /** The text of every file that was parsed, by the filename that its ranges carry. */
  readonly texts: ReadonlyMap<string, string>;
}

/** The engines read a module differently where it has `.tofu` files. */
export interface EngineReading {
  readonly root: StackDeclarations;
  /** The errors that the other engine does not have. */
  readonly errors: readonly Diagnostic[];
}

/** The component files of one folder: the root stack or an embedded one. */
export interface StackDeclarations {
  readonly folder: Folder;
  /** By local name. */
  readonly requiredProviders: ReadonlyMap<string, ProviderRequirement>;
  /** By `TYPE.NAME`. */
  readonly providers: ReadonlyMap<string, ProviderBlock>;
  readonly variables: ReadonlyMap<string, VariableBlock>;
  readonly locals: ReadonlyMap<string, Attribute>;
  readonly components: ReadonlyMap<string, ComponentBlock>;
  readonly stacks: ReadonlyMap<string, StackBlock>;
  readonly outputs: ReadonlyMap<string, OutputBlock>;
  readonly removed: readonly RemovedBlock[];
  readonly moved: readonly MovedBlock[];
}

export interface Declaration {
  readonly name: string;
  readonly header: Span;
}

export interface ProviderBlock extends Declaration {
  /** The local name in `required_providers`. */
  readonly type: string;
  readonly requirement: ProviderRequirement;
  readonly forEach?: Expression;
  readonly config?: Body;
}

interface TypedDeclaration extends Declaration {
  readonly type: Expression;
  readonly description?: string;
  readonly sensitive: boolean;
  readonly ephemeral: boolean;
}

export interface VariableBlock extends TypedDeclaration {
  readonly default?: Expression;
  /** Each has the attributes `condition` and `error_message`. */
  readonly validations: readonly Block[];
}

export interface OutputBlock extends TypedDeclaration {
  readonly value: Expression;
}

interface Call extends Declaration {
  readonly forEach?: Expression;
  readonly inputs?: Expression;
  readonly dependsOn: readonly Dependency[];
}

export interface Dependency {
  readonly kind: 'component' | 'stack';
  readonly name: string;
  readonly span: Span;
}

export interface ComponentBlock extends Call {
  readonly kind: 'component';
  /** Absent if the source is remote and not fetched, or could not be read. */
  readonly module?: Module;
  readonly providers: readonly ProviderAssignment[];
}

/** One entry of `providers`. The slot's source is what the module means by the key, else that of the provider given. */
export interface ProviderAssignment {
  readonly slot: ProviderSlot;
  readonly key: Span;
  readonly value: Expression;
}

export interface StackBlock extends Call {
  readonly kind: 'stack';
  /** Absent if the source is remote and not fetched, or could not be read. */
  readonly declarations?: StackDeclarations;
}

export interface RemovedBlock {
  /** The steps of `from`. Only the last may be a component. */
  readonly from: readonly { readonly kind: 'component' | 'stack'; readonly name: string; readonly key?: Expression }[];
  readonly destroy: boolean;
  /** The block's other arguments, in the shape of the block that it stands in for. */
  readonly call: ComponentBlock | StackBlock;
}

export interface MovedBlock {
  readonly header: Span;
  readonly forEach?: Expression;
  readonly from: MoveEnd;
  readonly to: MoveEnd;
}

export interface MoveEnd {
  readonly span: Span;
  /** From the stack that has the block. */
  readonly path: Path<Expression>;
}

/** The deployment files. */
export interface DeploymentDeclarations {
  readonly deployments: ReadonlyMap<string, DeploymentBlock>;
  readonly locals: ReadonlyMap<string, Attribute>;
  readonly identityTokens: ReadonlyMap<string, IdentityTokenBlock>;
  /** The `store "varset"` blocks, by their second label. */
  readonly stores: ReadonlyMap<string, StoreBlock>;
  readonly upstreamInputs: ReadonlyMap<string, UpstreamInputBlock>;
  readonly publishOutputs: ReadonlyMap<string, PublishOutputBlock>;
  readonly groups: ReadonlyMap<string, GroupBlock>;
  /** The `deployment_auto_approve` blocks, whether or not a group lists them. */
  readonly approvalRules: ReadonlyMap<string, ApprovalRule>;
  /** The `orchestrate "auto_approve"` blocks: any one that passes approves. */
  readonly orchestrateRules: readonly ApprovalRule[];
}

export interface DeploymentBlock extends Declaration {
  readonly inputs?: Expression;
  readonly group?: GroupBlock;
  /** The deployments that must have applied a configuration before this one does. */
  readonly dependsOn: readonly string[];
  readonly destroy: boolean;
  /** Set by `import` or `migrate`. */
  readonly imported: boolean;
}

export interface IdentityTokenBlock extends Declaration {
  /** May use deployment locals and functions, so the engine evaluates it unless it is constant. */
  readonly audience: Expression;
}

export interface StoreBlock extends Declaration {
  readonly variableSet: { readonly id: string } | { readonly name: string };
  readonly category: 'terraform' | 'env';
}

export interface UpstreamInputBlock extends Declaration {
  readonly organization: string;
  readonly project: string;
  readonly stack: string;
}

export interface PublishOutputBlock extends Declaration {
  readonly value: Expression;
  readonly description?: string;
}

export interface GroupBlock extends Declaration {
  /** The `deployment_auto_approve` blocks that it lists: all must pass. */
  readonly approvalRules: readonly ApprovalRule[];
  readonly failureTolerance?: number;
  readonly eagerPlan: boolean;
}

export interface ApprovalRule extends Declaration {
  readonly checks: readonly { readonly condition: Expression; readonly reason: Expression }[];
}
