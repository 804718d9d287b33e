/** Prisma writes a new statement for each length of a list, so long ones are seldom seen again. */
const MAX_PARAMETERS = 16;
/** A connection keeps each named statement for as long as it lasts. */
const MAX_NAMES = 500;
/** It would fail on that connection for good, once a newer server had added a column. */
const SELECTS_ALL = /[ .]\*/;

/** An empty name leaves the statement unprepared. */
export type StatementNames = (sql: string, parameters: number) => string;

/** PostgreSQL parses a named statement once for each connection, which halves its cost for a small query. */
export function statementNames(): StatementNames {
  const names = new Map<string, string>();
  return (sql, parameters) => {
    if (!names.has(sql) && parameters <= MAX_PARAMETERS && names.size < MAX_NAMES && !SELECTS_ALL.test(sql))
      names.set(sql, `s${names.size}`);
    return names.get(sql) ?? '';
  };
}
