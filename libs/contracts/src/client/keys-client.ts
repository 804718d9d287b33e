import type { Api } from './api.js';

export class KeysClient {
  constructor(readonly api: Api) {}
}
