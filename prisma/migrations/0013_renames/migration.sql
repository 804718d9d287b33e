-- AlterTable
ALTER TABLE "Deployment" ADD COLUMN     "formerNames" JSONB NOT NULL DEFAULT '[]',
ADD COLUMN     "movedAt" TIMESTAMPTZ(3);

-- AlterTable
ALTER TABLE "Run" ADD COLUMN     "movedAt" TIMESTAMPTZ(3);
