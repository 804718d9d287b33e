export { DeploymentControls } from './deployment-controls.js';
export { DeploymentRenames } from './deployment-renames.js';
export { type PushRequest, Pushes } from './pushes.js';
export { ResourceList } from './resource-list.js';
export { StateControlModule } from './state-control.module.js';
export { StateHistory } from './state-history.js';
