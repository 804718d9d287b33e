export { connect } from './connect.js';
export { settleSslMode } from './ssl-mode.js';
