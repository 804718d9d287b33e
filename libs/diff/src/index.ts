export { diffOutput, diffResource, diffValues } from './diff.js';
export type { MaskedJson } from './shape.js';
