-- AlterTable
ALTER TABLE "Deployment" ADD COLUMN     "partialRunId" TEXT;

-- AlterTable
ALTER TABLE "Run" ADD COLUMN     "exclude" TEXT[] DEFAULT ARRAY[]::TEXT[],
ADD COLUMN     "include" TEXT[] DEFAULT ARRAY[]::TEXT[];
