export { DeletionModule } from './deletion.module.js';
export { Deletions } from './deletions.js';
