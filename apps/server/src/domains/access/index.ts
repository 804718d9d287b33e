export { AccessModule } from './access.module.js';
export { ApiTokens, type TokenOrder } from './api-tokens.js';
export { discoverEndpoint } from './discovery.js';
export { JwtSignIn, isJwt } from './jwt-sign-in.js';
export { type WorkerScope, WorkerTokens, operationOf, operationsOf } from './worker-tokens.js';
