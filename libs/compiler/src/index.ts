export { isTrue, readNamedValues, writeNamedValues } from './answers.js';
export { Blocked, attempt, mapAll, type Obstacle } from './blocked.js';
export { attributed, objectCode, tupleCode } from './code.js';
export { compileComponent, usesOfInput } from './compile-component.js';
export { compileQuestions, readAnswer } from './compile-questions.js';
export type { ApplyMoment, ExpressionWriter, Facts, PinnedValues, Question, UpstreamOutputs } from './facts.js';
export { momentValue, readsMoment } from './impure-calls.js';
export { writtenInput } from './inputs.js';
export { forEachKeys, notKnownYet, selectInstances } from './keys.js';
export type { Compiled, EphemeralSource } from './program.js';
export * from './scope.js';
export { locate, mapDiagnostics, userFilename, type SourceMap } from './source-map.js';
export { expressionId, targetsIn } from './expressions.js';
export {
  UPSTREAM_FILE,
  withAppliedSecrets,
  withAppliedValues,
  writeLateFile,
  type AppliedValues,
  type UpstreamUse,
} from './upstream.js';
