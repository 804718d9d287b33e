export { PoliciesModule } from './policies.module.js';
export { POLICIES_CHANNEL, PoliciesService, type PolicyRequest } from './policies.service.js';
