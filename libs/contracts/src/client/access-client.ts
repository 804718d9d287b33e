import {
  ApiToken,
  Me,
  NewApiToken,
  NewWorkerToken,
  SignInMethods,
  WorkerToken,
  type CreateApiToken,
  type CreateWorkerToken,
} from '../access.js';
import { AuditEvent, type AuditQuery } from '../audit.js';
import type { Api } from './api.js';

/** What a stack can be granted access to: a variable set by id or name, or another stack's published outputs. */
export type Readable = { variableSet: string } | { outputsOf: string };

export class AccessClient {
  constructor(private readonly api: Api) {}

  me(): Promise<Me> {
    return this.api.json(Me, { path: ['me'] });
  }

  signInMethods(): Promise<SignInMethods> {
    return this.api.json(SignInMethods, { path: ['sign-in'] });
  }

  tokens(): AsyncIterable<ApiToken> {
    return this.api.pages(ApiToken, { path: ['tokens'] });
  }

  createToken(json: CreateApiToken): Promise<NewApiToken> {
    return this.api.json(NewApiToken, { method: 'POST', path: ['tokens'], json });
  }

  async revokeToken(name: string): Promise<void> {
    await this.api.text({ method: 'DELETE', path: ['tokens', name] });
  }

  workerTokens(): AsyncIterable<WorkerToken> {
    return this.api.pages(WorkerToken, { path: ['worker-tokens'] });
  }

  createWorkerToken(json: CreateWorkerToken): Promise<NewWorkerToken> {
    return this.api.json(NewWorkerToken, { method: 'POST', path: ['worker-tokens'], json });
  }

  async revokeWorkerToken(name: string): Promise<void> {
    await this.api.text({ method: 'DELETE', path: ['worker-tokens', name] });
  }

  /** `reader` is a stack's name, `STACK/DEPLOYMENT`, or `*` for every stack. */
  async grant(readable: Readable, reader: string): Promise<void> {
    await this.api.text({ method: 'PUT', path: readerPath(readable, reader) });
  }

  async revoke(readable: Readable, reader: string): Promise<void> {
    await this.api.text({ method: 'DELETE', path: readerPath(readable, reader) });
  }

  /** Newest first. */
  audit(query: Partial<Omit<AuditQuery, 'cursor'>> = {}): AsyncIterable<AuditEvent> {
    return this.api.pages(AuditEvent, { path: ['audit'], query });
  }
}

function readerPath(readable: Readable, reader: string): string[] {
  const owner = 'variableSet' in readable ? ['variable-sets', readable.variableSet] : ['stacks', readable.outputsOf];
  return [...owner, 'readers', reader];
}
