import type { Setting } from './setting.js';

export const allowNetwork: Setting = {
  name: 'allow-network',
  within: 'network',
  key: 'allow',
  kind: 'list',
  help: 'ADDRESS[:PORT] to open although it is closed: an IP address, a CIDR range or localhost',
};
export const denyNetwork: Setting = {
  name: 'deny-network',
  within: 'network',
  key: 'deny',
  kind: 'list',
  help: 'ADDRESS[:PORT] to close, besides this machine and the link-local and metadata addresses',
};
