import { z } from 'zod';
import { Prisma } from './generated/client.js';

const DriverError = z.object({ cause: z.object({ originalCode: z.string() }) });
const CodedError = z.object({ code: z.string() });

/** Prisma's codes for a lost or exhausted connection and for a transaction that should be tried again; then Node's. */
const PASSING_CODES = /^(P1001|P1002|P1008|P1017|P2024|P2028|P2034|P2037|ECONNREFUSED|ECONNRESET|EPIPE|ETIMEDOUT)$/;
/** Connection exceptions, deadlock, too many connections, and a server that is stopping or starting. */
const PASSING_SQL_STATES = /^(08...|40P01|53300|57P0.)$/;
/** `pg` gives these no code. */
const PASSING_MESSAGES = /Connection terminated|timeout exceeded when trying to connect|is not queryable/;

/** Whether the same request may well succeed in a moment. */
export function isDatabaseAway(error: unknown): boolean {
  return (
    PASSING_CODES.test(CodedError.safeParse(error).data?.code ?? '') ||
    PASSING_SQL_STATES.test(sqlStateOf(error)) ||
    (error instanceof Error && PASSING_MESSAGES.test(error.message))
  );
}

export function isUniqueViolation(error: unknown): boolean {
  return sqlStateOf(error) === '23505';
}

/** PostgreSQL can store no NUL character in text or JSON. */
export function isUnstorableText(error: unknown): boolean {
  return ['22021', '22P05'].includes(sqlStateOf(error));
}

function sqlStateOf(error: unknown): string {
  const source = error instanceof Prisma.PrismaClientKnownRequestError ? error.meta?.driverAdapterError : error;
  return DriverError.safeParse(source).data?.cause.originalCode ?? '';
}
