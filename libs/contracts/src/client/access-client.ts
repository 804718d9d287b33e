import type { Api } from './api.js';

export class AccessClient {
  constructor(readonly api: Api) {}
}
