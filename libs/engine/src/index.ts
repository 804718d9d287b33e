export { identifyEngine, type InstalledEngine } from './identify.js';
