// Each row type has a suffix, since the API's types have the same names.
export type {
  ApiToken as ApiTokenRow,
  ComponentInstance as ComponentInstanceRow,
  Configuration as ConfigurationRow,
  DataKey as DataKeyRow,
  Deployment as DeploymentRow,
  GitCommit as GitCommitRow,
  GitConnection as GitConnectionRow,
  Hold as HoldRow,
  Job as JobRow,
  KeyHolder as KeyHolderRow,
  OutboxTask as OutboxTaskRow,
  Run as RunRow,
  SigningKey as SigningKeyRow,
  Stack as StackRow,
  StateVersion as StateVersionRow,
  Variable as VariableRow,
  Webhook as WebhookRow,
  WebhookDelivery as WebhookDeliveryRow,
  Worker as WorkerRow,
  WorkerToken as WorkerTokenRow,
} from './generated/client.js';
export { Prisma, PrismaClient } from './generated/client.js';
