export { deferredText } from './deferred.js';
export { diffOutput, diffResource, diffValues } from './diff.js';
export { otherEffects } from './effects.js';
export { omittedText } from './omitted.js';
export { outcomeCounts, outcomeText, plannedText } from './outcomes.js';
export { reasonText, triggerText } from './reasons.js';
export { attributeRows, type ChangeRow, entryRows, type Row, showsAttributes } from './rows.js';
export type { MaskedJson } from './shape.js';
