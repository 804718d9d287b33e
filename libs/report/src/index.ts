export { renderDiagnostics } from './diagnostics.js';
export { COMMENT_LIMITS, renderMarkdown, type Report, type ReportedRun } from './markdown.js';
export { codeSpan } from './markup.js';
export { countsText, planSummary, renderPlan } from './plan.js';
export * from './printable.js';
export { renderDrift, renderResource } from './resource.js';
export * from './text.js';
