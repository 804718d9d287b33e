import { Prisma, type Transaction } from '../../platform/index.js';

/** Of a deployment `d` and its stack `s`, by the database's clock. A check waits for a run that changes the state. */
const IS_DUE = Prisma.sql`
  s."driftInterval" IS NOT NULL AND d."configurationId" IS NOT NULL AND d."activeRunId" IS NULL
  AND (d."driftPeriodAt" IS NULL OR d."driftPeriodAt" + s."driftInterval" * interval '1 second' <= now())`;

/** Periods follow on from the first check, so a late check does not shift the next, and missed ones are not made up. */
const CURRENT_PERIOD = Prisma.sql`
  coalesce(
    d."driftPeriodAt" + floor(extract(epoch FROM now() - d."driftPeriodAt") / s."driftInterval") * s."driftInterval" * interval '1 second',
    now())`;

export interface DueDeployment {
  id: string;
  name: string;
  configurationId: string;
}

export function dueForDriftCheck(tx: Transaction): Promise<DueDeployment[]> {
  return tx.$queryRaw`
    SELECT d.id, d.name, d."configurationId" FROM "Deployment" d JOIN "Stack" s ON s.id = d."stackId" WHERE ${IS_DUE}`;
}

/** False if another server was first: its update holds the row, and this one then finds the period taken. */
export async function claimDriftPeriod(tx: Transaction, { id, configurationId }: DueDeployment): Promise<boolean> {
  const claimed = await tx.$executeRaw`
    UPDATE "Deployment" d SET "driftPeriodAt" = ${CURRENT_PERIOD}
    FROM "Deployment" itself JOIN "Stack" s ON s.id = itself."stackId"
    WHERE d.id = ${id} AND itself.id = d.id AND d."configurationId" = ${configurationId} AND ${IS_DUE}`;
  return claimed > 0;
}
