export { AuditLog } from './audit/audit-log.js';
export { type AuditEntry, SYSTEM, audit } from './audit/audit.js';
export { lockName } from './database/advisory-lock.js';
export { followDatabaseClock, fromNow, now } from './database/clock.js';
export { CONNECT_TIMEOUT_MS, Database, type Transaction } from './database/database.js';
export { columnList, type Statements } from './database/direct.js';
export { isTransientDatabaseError, isUniqueViolation } from './database/errors.js';
export { DatabaseLocation } from './database/location.js';
export { migrate } from './database/migrate.js';
export { isEarlier, newId } from './database/new-id.js';
export { Notifications } from './database/notifications.js';
export {
  type ApiTokenRow,
  type AppliedConfigurationRow,
  type ComponentInstanceRow,
  type ConfigurationRow,
  type DeploymentRow,
  type GitCommitRow,
  type GitConnectionRow,
  type HoldRow,
  type JobRow,
  type KeyHolderRow,
  type PolicyRow,
  Prisma,
  type RunRow,
  type SigningKeyRow,
  type StackRow,
  type StateVersionRow,
  type VariableRow,
  type WebhookDeliveryRow,
  type WebhookRow,
  type WorkerRow,
  type WorkerTokenRow,
} from './database/rows.js';
export { checkWritable } from './database/writable.js';
export { BinaryBody, acceptBodies, parseJson } from './http/bodies.js';
export { Caller, type Reach } from './http/caller.js';
export { bearerOf, hashToken, matchesHash } from './http/credentials.js';
export { IDEMPOTENCY_MS } from './http/idempotent-requests.js';
export { Idempotent, RequestDigest } from './http/idempotent.js';
export { listeningUrl } from './http/listening-url.js';
export { pageArguments, toPage } from './http/paging.js';
export { ProblemFilter, sendProblem } from './http/problem.filter.js';
export { PublicUrl } from './http/public-url.js';
export { Returns, ReturnsMedia, ReturnsNothing } from './http/returns.js';
export {
  type Access,
  Bearer,
  CurrentCaller,
  Open,
  Requires,
  SignedBody,
  TakesJobCredential,
  TakesWorkerToken,
  requestOf,
} from './http/route-access.js';
export { sendRequest } from './http/send.js';
export { closePromptly } from './http/shutdown.js';
export { endStalledRequests } from './http/stalls.js';
export { ValidationPipe } from './http/validation.pipe.js';
export { standardSignature } from './http/webhook-signature.js';
export { Logger, createLogger } from './logger.js';
export { Metrics } from './metrics.js';
export { OutboxRunner } from './outbox/outbox-runner.js';
export { Outbox } from './outbox/outbox.js';
export { type OutboxTask, Postponed } from './outbox/task.js';
export { Loop, Periodic } from './periodic.js';
export { type Platform, PlatformModule } from './platform.module.js';
export {
  type ReaderChange,
  type ReadAccess,
  changeReaders,
  readAccess,
  withoutStack,
  withReaderRenamed,
} from './readers.js';
export { Readiness } from './readiness.js';
export { activateDataKey, activeDataKey, loadDataKeys, renewDataKeys } from './sealing/data-keys.js';
export { MasterKeys } from './sealing/master-keys.js';
export { Resealer } from './sealing/resealer.js';
export { sealedColumn } from './sealing/sealed-column.js';
export { Sealer } from './sealing/sealer.js';
export { ServerSettings, Settings } from './settings.js';
export type { SignInIssuer, SignInRule } from './sign-in-settings.js';
