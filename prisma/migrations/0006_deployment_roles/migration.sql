-- AlterTable
ALTER TABLE "ApiToken" ADD COLUMN     "deployments" TEXT[] DEFAULT ARRAY[]::TEXT[];

-- AlterTable
ALTER TABLE "Run" ADD COLUMN     "speculative" BOOLEAN NOT NULL DEFAULT false;

-- AlterTable
ALTER TABLE "Stack" ADD COLUMN     "publishedFrom" JSONB NOT NULL DEFAULT '[]';

-- AlterTable
ALTER TABLE "Configuration" ADD COLUMN     "authorDeployments" TEXT[] DEFAULT ARRAY[]::TEXT[];

UPDATE "Run" r SET speculative = true FROM "Configuration" c WHERE c.id = r."configurationId" AND c.speculative;
