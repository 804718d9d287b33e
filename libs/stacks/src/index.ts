export * from './address.js';
export { diagnosticAt, didYouMean, filenameIn } from './diagnostics.js';
export { ENGINE_TITLES, forEngine } from './engines.js';
export { withExcerpt } from './excerpt.js';
export { loadConfiguration, type LoadedConfiguration } from './load-configuration.js';
export { isLogin } from './logins.js';
export type * from './model.js';
export type * from './module-model.js';
export { slotOfResource } from './modules/module-blocks.js';
export * from './object-shape.js';
export {
  constantKey,
  formatPath,
  isInModule,
  parsePath,
  splitPath,
  type Path,
  type PathKey,
  type PathStep,
} from './path.js';
export { keyName, unwrapped } from './loading/body.js';
export { COMPONENT_FILENAME, DEPLOYMENT_FILENAME } from './loading/files.js';
export { isIdleProvider, providerRequirementsOf } from './provider-requirements.js';
export { BUILT_IN_PROVIDER, parseProviderSource } from './provider-source.js';
export type * from './source-tree.js';
export { callNamed, modulesUnder, stacksUnder } from './stack-tree.js';
export { checkSubjects } from './subject.js';
export * from './target.js';
export { expressionsFor, namesReached } from './validation/deployment-reach.js';
export * from './unread.js';
export { mayHoldProvider } from './validation/types.js';
