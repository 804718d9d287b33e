-- AlterTable
ALTER TABLE "GitConnection" ADD COLUMN     "appId" INTEGER,
ADD COLUMN     "privateKey" BYTEA,
ALTER COLUMN "token" DROP NOT NULL;

-- AlterTable
ALTER TABLE "GitCommit" ADD COLUMN     "baseSha" TEXT,
ADD COLUMN     "checkedBase" TEXT,
ADD COLUMN     "outdated" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "outdatedAt" TIMESTAMPTZ(3),
ADD COLUMN     "pipelines" TEXT[] DEFAULT ARRAY[]::TEXT[];
