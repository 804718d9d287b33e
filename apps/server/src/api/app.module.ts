import { Module } from '@nestjs/common';
import { AccessModule } from '../domains/access/index.js';
import { DeploymentsModule } from '../domains/deployments/index.js';
import { ExecutionModule } from '../domains/execution/index.js';
import { IdentityModule } from '../domains/identity/index.js';
import { PoliciesModule } from '../domains/policies/index.js';
import { StacksModule } from '../domains/stacks/index.js';
import { VariableSetsModule } from '../domains/variable-sets/index.js';
import { WorkersModule } from '../domains/workers/index.js';
import { DeletionModule } from '../features/deletion/index.js';
import { DriftModule } from '../features/drift/index.js';
import { GitModule } from '../features/git/index.js';
import { KeyRotationModule } from '../features/key-rotation/index.js';
import { RetentionModule } from '../features/retention/index.js';
import { StateControlModule } from '../features/state-control/index.js';
import { WebhooksModule } from '../features/webhooks/index.js';
import { AccessGuard } from './access-guard.js';
import { AccessController } from './controllers/access.controller.js';
import { AuditController } from './controllers/audit.controller.js';
import { ConfigurationsController } from './controllers/configurations.controller.js';
import { DeletionController } from './controllers/deletion.controller.js';
import { DeploymentsController } from './controllers/deployments.controller.js';
import { DiscoveryController } from './controllers/discovery.controller.js';
import { DriftController } from './controllers/drift.controller.js';
import { GitController } from './controllers/git.controller.js';
import { JobsController } from './controllers/jobs.controller.js';
import { KeysController } from './controllers/keys.controller.js';
import { OperationsController } from './controllers/operations.controller.js';
import { RestartsController } from './controllers/restarts.controller.js';
import { PoliciesController } from './controllers/policies.controller.js';
import { RunSecretsController } from './controllers/run-secrets.controller.js';
import { RunsController } from './controllers/runs.controller.js';
import { StacksController } from './controllers/stacks.controller.js';
import { TokensController } from './controllers/tokens.controller.js';
import { VariableSetsController } from './controllers/variable-sets.controller.js';
import { WebhooksController } from './controllers/webhooks.controller.js';
import { WorkerApiController } from './controllers/worker-api.controller.js';
import { WorkersController } from './controllers/workers.controller.js';
import { ConfigurationViews } from './views/configuration-views.js';
import { DeploymentViews } from './views/deployment-views.js';
import { PoolViews } from './views/pool-views.js';

const DOMAINS = [
  AccessModule,
  DeploymentsModule,
  ExecutionModule,
  IdentityModule,
  PoliciesModule,
  StacksModule,
  VariableSetsModule,
  WorkersModule,
];
const FEATURES = [
  DeletionModule,
  DriftModule,
  GitModule,
  KeyRotationModule,
  RetentionModule,
  StateControlModule,
  WebhooksModule,
];

@Module({
  imports: [...DOMAINS, ...FEATURES],
  controllers: [
    AccessController,
    AuditController,
    ConfigurationsController,
    DeletionController,
    DeploymentsController,
    DiscoveryController,
    DriftController,
    GitController,
    JobsController,
    KeysController,
    OperationsController,
    RestartsController,
    PoliciesController,
    RunSecretsController,
    RunsController,
    StacksController,
    TokensController,
    VariableSetsController,
    WebhooksController,
    WorkerApiController,
    WorkersController,
  ],
  providers: [AccessGuard, ConfigurationViews, DeploymentViews, PoolViews],
})
export class AppModule {}
