-- AlterTable
ALTER TABLE "ComponentInstance" ADD COLUMN     "firstAddress" TEXT;

-- AlterTable
ALTER TABLE "StateVersion" ADD COLUMN     "movedBy" TEXT;

-- CreateTable
CREATE TABLE "MovedState" (
    "runId" TEXT NOT NULL,
    "component" TEXT NOT NULL,
    "content" BYTEA NOT NULL,

    CONSTRAINT "MovedState_pkey" PRIMARY KEY ("runId","component")
);

-- AddForeignKey
ALTER TABLE "MovedState" ADD CONSTRAINT "MovedState_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE CASCADE ON UPDATE CASCADE;
