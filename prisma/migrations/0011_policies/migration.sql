-- AlterTable
ALTER TABLE "Run" ADD COLUMN     "debug" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "denied" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "hasPolicy" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "planJson" BOOLEAN NOT NULL DEFAULT false;

-- AlterTable
ALTER TABLE "Round" ADD COLUMN     "overriddenAt" TIMESTAMPTZ(3),
ADD COLUMN     "overriddenBy" TEXT,
ADD COLUMN     "overrideReason" TEXT;

-- AlterTable
ALTER TABLE "Configuration" ADD COLUMN     "commit" TEXT;

-- CreateTable
CREATE TABLE "Policy" (
    "id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "stacks" TEXT[],
    "digest" TEXT NOT NULL,
    "content" BYTEA NOT NULL,
    "updatedBy" TEXT NOT NULL,
    "updatedAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "Policy_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE UNIQUE INDEX "Policy_name_key" ON "Policy"("name");
