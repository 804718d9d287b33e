import { z } from 'zod';
import { Diagnostic } from './diagnostic.js';

/** Every error code, with its HTTP status. Codes are stable; their wording is not. */
export const PROBLEM_STATUS = {
  invalid_request: 400,
  invalid_archive: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  request_timeout: 408,
  already_exists: 409,
  idempotency_conflict: 409,
  not_awaiting_approval: 409,
  plan_stale: 409,
  run_finished: 409,
  job_not_claimable: 409,
  lease_lost: 409,
  state_rejected: 409,
  keys_differ: 409,
  deployment_locked: 409,
  deployment_held: 409,
  dependency_not_applied: 409,
  cannot_roll_back: 409,
  cannot_retry: 409,
  still_in_use: 409,
  name_was_used: 409,
  policy_denied: 409,
  configuration_removed: 410,
  too_large: 413,
  unsupported_media_type: 415,
  invalid_configuration: 422,
  unknown_deployment: 422,
  unknown_component: 422,
  unknown_resource: 422,
  invalid_state: 422,
  plan_holds_token: 422,
  speculative_configuration: 422,
  source_unavailable: 424,
  rate_limited: 429,
  internal: 500,
  unavailable: 503,
} as const;
export type ProblemCode = keyof typeof PROBLEM_STATUS;

/** An RFC 9457 problem document. */
export const Problem = z.object({
  type: z.string(),
  title: z.string(),
  status: z.number().int(),
  code: z.string(),
  detail: z.string(),
  diagnostics: z.array(Diagnostic).optional(),
});
export type Problem = z.infer<typeof Problem>;

/** Undefined if the body of an answer is something else, such as a proxy's page. */
export function problemIn(body: string): Problem | undefined {
  try {
    return Problem.parse(JSON.parse(body));
  } catch {
    return undefined;
  }
}

/** Thrown in the server to answer with a problem document, and by the clients on receiving one. */
export class ProblemError extends Error {
  constructor(
    readonly code: ProblemCode,
    detail: string,
    readonly diagnostics?: Diagnostic[],
  ) {
    super(detail);
  }
}

export function isProblem(error: unknown, ...codes: ProblemCode[]): error is ProblemError {
  return error instanceof ProblemError && codes.includes(error.code);
}
