/** Injection tokens for the `WorkerSettings` and the pino `Logger`, which are not classes. */
export const SETTINGS = Symbol('WorkerSettings');
export const LOGGER = Symbol('Logger');
