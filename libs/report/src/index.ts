export { renderDiagnostics } from './diagnostics.js';
export { COMMENT_LIMITS, renderMarkdown, type ReportedRun } from './markdown.js';
export { codeSpan } from './markup.js';
export { planSummary, renderPlan } from './plan.js';
export * from './printable.js';
export { renderResource } from './resource.js';
export * from './text.js';
