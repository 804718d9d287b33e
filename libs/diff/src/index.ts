export { diffOutput, diffResource, diffValues } from './diff.js';
export { compareLines, type Line } from './lines.js';
export { reasonText } from './reasons.js';
export type { MaskedJson } from './shape.js';
