-- AlterTable
ALTER TABLE "ComponentInstance" ADD COLUMN     "fingerprint" BYTEA;

-- AlterTable
ALTER TABLE "Run" ADD COLUMN     "changedOnly" BOOLEAN NOT NULL DEFAULT false;

-- AlterTable
ALTER TABLE "Stack" ADD COLUMN     "changedOnly" BOOLEAN NOT NULL DEFAULT false;

-- AlterTable
ALTER TABLE "Worker" ADD COLUMN     "providerSupply" TEXT NOT NULL DEFAULT '';
