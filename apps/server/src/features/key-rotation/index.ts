export { EncryptionKeys } from './encryption-keys.js';
export { KeyRotationModule } from './key-rotation.module.js';
export { KeysService } from './keys.service.js';
