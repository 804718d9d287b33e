-- AlterTable
ALTER TABLE "Archive" ADD COLUMN     "digest" BYTEA,
ADD COLUMN     "size" INTEGER,
ALTER COLUMN "content" DROP NOT NULL;

-- AlterTable
ALTER TABLE "Configuration" ADD COLUMN     "removedAt" TIMESTAMPTZ(3);

-- CreateTable
CREATE TABLE "ArchiveChunk" (
    "archiveId" TEXT NOT NULL,
    "position" INTEGER NOT NULL,
    "content" BYTEA NOT NULL,

    CONSTRAINT "ArchiveChunk_pkey" PRIMARY KEY ("archiveId","position")
);

-- CreateIndex
CREATE INDEX "Archive_stackId_size_idx" ON "Archive"("stackId", "size");

-- CreateIndex
CREATE INDEX "Configuration_stackId_id_idx" ON "Configuration"("stackId", "id");

-- AddForeignKey
ALTER TABLE "ArchiveChunk" ADD CONSTRAINT "ArchiveChunk_archiveId_fkey" FOREIGN KEY ("archiveId") REFERENCES "Archive"("id") ON DELETE CASCADE ON UPDATE CASCADE;
