export { diffOutput, diffResource, diffValues } from './diff.js';
export { otherEffects } from './effects.js';
export { compareLines, type Line } from './lines.js';
export { reasonText, triggerText } from './reasons.js';
export type { MaskedJson } from './shape.js';
