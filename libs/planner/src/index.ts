export { applyRound } from './apply-round.js';
export { checkApproval } from './approval.js';
export { distinctDiagnostics } from './findings.js';
export { appliedFingerprints, disprovedFingerprints } from './fingerprints.js';
export * from './model.js';
export { addressAfterMoves } from './move-checks.js';
export { hasMovedBlocks } from './move-router.js';
export { addressBefore, type Moves, renamesIn, storedAfter } from './moves.js';
export { planMoves } from './plan-moves.js';
export { planRound, type RoundInput } from './plan-round.js';
export { repeatedRound } from './progress.js';
export {
  previewPublishing,
  publishedChanges,
  publishOutputs,
  type PublishingPreview,
  type StackOutputs,
} from './publishing.js';
export { type Published, type PublishedSource, publishingShare } from './publishing-share.js';
export { pushRound } from './push-round.js';
export { refreshRound } from './refresh-round.js';
export { replacementsByComponent } from './replacements.js';
export { canonicalAddress, parseResourceAddress } from './resource-address.js';
export { Selection } from './selection.js';
export { resolveSelected } from './selection-names.js';
export { isReadAsStable } from './stable-keys.js';
export type { Superseded } from './superseded.js';
