-- AlterTable
ALTER TABLE "Run" ADD COLUMN     "workSeconds" DOUBLE PRECISION;

-- AlterTable
ALTER TABLE "Job" ADD COLUMN     "interrupted" BOOLEAN NOT NULL DEFAULT false;
