import { z } from 'zod';
import { PageQuery, Timestamp } from './common.js';

export const AuditEvent = z.object({
  id: z.string(),
  at: Timestamp,
  /** As in `Me`, or `stackd` for what the server did by itself. */
  actor: z.string(),
  /** Such as `run.approved`. */
  action: z.string(),
  stack: z.string().nullable(),
  details: z.record(z.string(), z.unknown()),
});
export type AuditEvent = z.infer<typeof AuditEvent>;

const Moment = z.union([z.iso.date(), z.iso.datetime({ offset: true })], { error: 'must be an ISO date or time' });

export const AuditQuery = PageQuery.extend({
  stack: z.string().max(200).optional(),
  actor: z.string().max(1000).optional(),
  action: z.string().max(100).optional(),
  since: Moment.optional(),
  before: Moment.optional(),
});
export type AuditQuery = z.infer<typeof AuditQuery>;
