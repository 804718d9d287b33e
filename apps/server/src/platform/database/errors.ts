import pg from 'pg';
import { z } from 'zod';
import { Prisma } from './rows.js';

const DriverError = z.object({ cause: z.object({ kind: z.string(), originalCode: z.string().default('') }) });
const CodedError = z.object({ code: z.string() });

/** Prisma's codes for a lost or exhausted connection and for a transaction that should be tried again; then Node's. */
const TRANSIENT_CODES =
  /^(P1001|P1002|P1008|P1017|P2024|P2028|P2034|P2037|ECONNREFUSED|ECONNRESET|EPIPE|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH)$/;
/** A raw query has one code for every failure, so only the driver's own word tells. */
const TRANSIENT_KINDS = /^(DatabaseNotReachable|ConnectionClosed|SocketTimeout)$/;
/**
 * By PostgreSQL's classes: connections, read-only and idle transactions, rollbacks such as a deadlock, insufficient
 * resources, a lock that timed out, an operator's intervention, and failures of the system below it.
 */
const TRANSIENT_SQL_STATES = /^(08...|25006|25P0[34]|40...|53...|55P03|57...|58...)$/;
/** `pg` gives these no code. The last, a guard against transaction id wraparound, shares its code with bad input. */
const TRANSIENT_MESSAGES =
  /Connection terminated|timeout exceeded when trying to connect|is not queryable|database is not accepting commands/;

const UNWRITABLE: Record<string, string> = {
  '25006': 'The database is read-only.',
  '53100': "The database's disk is full.",
};

/** Whether the same request may well succeed in a moment. */
export function isTransientDatabaseError(error: unknown): boolean {
  return (
    TRANSIENT_CODES.test(CodedError.safeParse(error).data?.code ?? '') ||
    TRANSIENT_KINDS.test(causeOf(error)?.kind ?? '') ||
    TRANSIENT_SQL_STATES.test(sqlStateOf(error)) ||
    (error instanceof Error && TRANSIENT_MESSAGES.test(error.message))
  );
}

/** The cause, if it is one for which a database still answers but stores nothing. */
export function whyUnwritable(error: unknown): string | undefined {
  return UNWRITABLE[sqlStateOf(error)];
}

export function isUniqueViolation(error: unknown): boolean {
  return sqlStateOf(error) === '23505';
}

/** PostgreSQL can store no NUL character in text or JSON. */
export function isUnstorableText(error: unknown): boolean {
  return ['22021', '22P05'].includes(sqlStateOf(error));
}

function sqlStateOf(error: unknown): string {
  return (error instanceof pg.DatabaseError ? error.code : causeOf(error)?.originalCode) ?? '';
}

function causeOf(error: unknown): z.infer<typeof DriverError>['cause'] | undefined {
  const source = error instanceof Prisma.PrismaClientKnownRequestError ? error.meta?.driverAdapterError : error;
  return DriverError.safeParse(source).data?.cause;
}
