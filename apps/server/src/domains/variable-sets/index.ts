export { VariableSetsModule } from './variable-sets.module.js';
export { VariableSetsService } from './variable-sets.service.js';
export { type Values, type VariableAddress, Variables } from './variables.js';
