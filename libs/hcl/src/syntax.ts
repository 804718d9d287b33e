import type { Range, Span } from './source.js';

export interface Body extends Span {
  readonly attributes: readonly Attribute[];
  readonly blocks: readonly Block[];
}

export interface Attribute extends Span {
  readonly name: string;
  readonly value: Expression;
}

export interface Block extends Span {
  readonly type: string;
  readonly labels: readonly string[];
  /** The type and the labels: where a diagnostic about the whole block points. */
  readonly header: Span;
  readonly body: Body;
}

export type BinaryOperator = '||' | '&&' | '==' | '!=' | '<' | '<=' | '>' | '>=' | '+' | '-' | '*' | '/' | '%';

/** The text of any expression, put between parentheses on lines of its own, means the same as it did in place. */
export type Expression = Span &
  Readonly<
    | { kind: 'null' }
    | { kind: 'bool'; value: boolean }
    /** As written, since a double cannot hold every number. */
    | { kind: 'number'; value: string }
    /** A quoted string or a heredoc. */
    | { kind: 'template'; heredoc: boolean; parts: readonly TemplatePart[] }
    | { kind: 'tuple'; items: readonly Expression[] }
    | { kind: 'object'; items: readonly ObjectItem[] }
    | { kind: 'variable'; name: string }
    | { kind: 'attribute'; target: Expression; name: string }
    | { kind: 'index'; target: Expression; key: Expression }
    /** `target[*]` or `target.*`. The steps that follow it have this node as their target. */
    | { kind: 'splat'; target: Expression }
    /** The name keeps its namespace, as in `provider::aws::arn_parse`. */
    | { kind: 'call'; name: string; nameSpan: Span; arguments: readonly Expression[]; expandsLast: boolean }
    | { kind: 'unary'; operator: '-' | '!'; operand: Expression }
    | { kind: 'binary'; operator: BinaryOperator; left: Expression; right: Expression }
    | { kind: 'conditional'; condition: Expression; whenTrue: Expression; whenFalse: Expression }
    | { kind: 'parentheses'; inner: Expression }
    | (Loop & { kind: 'for'; key?: Expression; value: Expression; condition?: Expression; grouped: boolean })
  >;

export type ExpressionOf<Kind extends Expression['kind']> = Extract<Expression, { kind: Kind }>;

export interface Loop {
  readonly keyName?: string;
  readonly valueName: string;
  /** Covers the one or two names. */
  readonly names: Span;
  readonly collection: Expression;
}

/** A key that is a bare `variable` node is a literal name, not a reference. */
export interface ObjectItem {
  readonly key: Expression;
  readonly value: Expression;
}

export type TemplatePart = Readonly<
  | { kind: 'text'; value: string }
  | { kind: 'interpolation'; expression: Expression }
  | { kind: 'if'; condition: Expression; whenTrue: readonly TemplatePart[]; whenFalse: readonly TemplatePart[] }
  | (Loop & { kind: 'for'; body: readonly TemplatePart[] })
>;

export interface SyntaxProblem {
  summary: string;
  detail: string;
  range: Range;
}

/** A name that an expression does not bind itself, with the attribute, index and splat steps that follow it. */
export interface Reference {
  readonly root: ExpressionOf<'variable'>;
  readonly steps: readonly ReferenceStep[];
}

export interface ReferenceStep {
  /** Covers the reference from its root to the end of this step. */
  readonly node: ExpressionOf<'attribute' | 'index' | 'splat'>;
  /** The attribute's name, or an index that is a constant string. */
  readonly name?: string;
}
