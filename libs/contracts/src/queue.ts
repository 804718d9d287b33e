import { z } from 'zod';

/** One pool's jobs and live workers. */
export const Queue = z.object({
  pool: z.string(),
  queued: z.number().int(),
  running: z.number().int(),
  workers: z.number().int(),
});
export type Queue = z.infer<typeof Queue>;
