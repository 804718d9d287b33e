import type { JsonSchema } from '#hcl';

/** What a body may hold. It also tells the JSON parser which properties are blocks. */
export interface BodySchema extends JsonSchema {
  readonly required?: string[];
  readonly optional?: string[];
  /** Users name the `arguments` of `locals`; a provider decides on `everything` in its `config`. */
  readonly open?: 'arguments' | 'everything';
  readonly blocks?: Record<string, BlockSchema>;
}

interface BlockSchema {
  readonly labels: number;
  readonly schema: BodySchema;
  readonly single?: true;
}

const namedValues: BlockSchema = { labels: 0, schema: { open: 'arguments' } };

const callArguments = ['version', 'for_each', 'inputs'];
const callSyntax = { literal: ['source', 'version'], bare: ['depends_on', 'from'] };
const typedArguments = ['description', 'sensitive', 'ephemeral'];
const typedSyntax = { literal: ['description', 'default'], bare: ['type'] };

export const COMPONENT_FILE: BodySchema = {
  optional: ['language'],
  bare: ['language'],
  blocks: {
    required_providers: namedValues,
    locals: namedValues,
    provider: {
      labels: 2,
      schema: {
        optional: ['for_each'],
        blocks: { config: { labels: 0, single: true, schema: { open: 'everything' } } },
      },
    },
    variable: {
      labels: 1,
      schema: {
        ...typedSyntax,
        required: ['type'],
        optional: [...typedArguments, 'default'],
        blocks: { validation: { labels: 0, schema: { required: ['condition', 'error_message'] } } },
      },
    },
    output: { labels: 1, schema: { ...typedSyntax, required: ['type', 'value'], optional: typedArguments } },
    component: {
      labels: 1,
      schema: { ...callSyntax, required: ['source'], optional: [...callArguments, 'providers', 'depends_on'] },
    },
    stack: { labels: 1, schema: { ...callSyntax, required: ['source'], optional: [...callArguments, 'depends_on'] } },
    moved: { labels: 0, schema: { required: ['from', 'to'], optional: ['for_each'], bare: ['from', 'to'] } },
    removed: {
      labels: 0,
      schema: {
        ...callSyntax,
        required: ['from', 'source'],
        optional: [...callArguments, 'providers'],
        blocks: { lifecycle: { labels: 0, single: true, schema: { optional: ['destroy'] } } },
      },
    },
  },
};

const checks: BodySchema = { blocks: { check: { labels: 0, schema: { required: ['condition', 'reason'] } } } };

export const DEPLOYMENT_FILE: BodySchema = {
  blocks: {
    locals: namedValues,
    deployment: {
      labels: 1,
      schema: { optional: ['inputs', 'deployment_group', 'depends_on', 'destroy', 'import', 'migrate'] },
    },
    identity_token: { labels: 1, schema: { required: ['audience'] } },
    store: { labels: 2, schema: { required: ['category'], optional: ['id', 'name'] } },
    publish_output: { labels: 1, schema: { required: ['value'], optional: ['description'], literal: ['description'] } },
    upstream_input: { labels: 1, schema: { required: ['type', 'source'] } },
    deployment_group: { labels: 1, schema: { optional: ['auto_approve_checks', 'failure_tolerance', 'eager_plan'] } },
    deployment_auto_approve: { labels: 1, schema: checks },
    orchestrate: { labels: 2, schema: checks },
  },
};

const unread = { labels: 1, schema: {} };
const resource = { labels: 2, schema: { bare: ['provider', 'depends_on'] } };

/** Only what stackd reads of a module. The engine checks modules, so nothing is checked against this. */
export const MODULE_FILE: JsonSchema = {
  blocks: {
    terraform: {
      labels: 0,
      schema: {
        blocks: { required_providers: namedValues, backend: unread, state_store: unread, cloud: namedValues },
      },
    },
    provider: unread,
    locals: namedValues,
    variable: { labels: 1, schema: typedSyntax },
    output: { labels: 1, schema: { literal: ['description'], bare: ['type', 'depends_on'] } },
    module: { labels: 1, schema: { bare: ['providers', 'depends_on'] } },
    resource,
    data: resource,
    ephemeral: resource,
    action: resource,
    check: { labels: 1, schema: { blocks: { data: resource } } },
    import: { labels: 0, schema: { bare: ['to', 'provider'] } },
  },
};
