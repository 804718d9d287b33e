import { GitCommit, GitConnection, type ConnectGit, type RerunGit, type UpdateGit } from '../git.js';
import { Webhook, WebhookDelivery, type CreateWebhook } from '../webhooks.js';
import type { Api } from './api.js';

/** Repositories that stacks follow, and outgoing webhooks. */
export class IntegrationsClient {
  constructor(private readonly api: Api) {}

  git(stack: string): Promise<GitConnection> {
    return this.api.json(GitConnection, { path: ['stacks', stack, 'git'] });
  }

  connectGit(stack: string, json: ConnectGit): Promise<GitConnection> {
    return this.api.json(GitConnection, { method: 'PUT', path: ['stacks', stack, 'git'], json });
  }

  updateGit(stack: string, json: UpdateGit): Promise<GitConnection> {
    return this.api.json(GitConnection, { method: 'PATCH', path: ['stacks', stack, 'git'], json });
  }

  async disconnectGit(stack: string): Promise<void> {
    await this.api.text({ method: 'DELETE', path: ['stacks', stack, 'git'] });
  }

  /** The newest first. */
  gitCommits(stack: string): AsyncIterable<GitCommit> {
    return this.api.pages(GitCommit, { path: ['stacks', stack, 'git', 'commits'] });
  }

  rerunGit(stack: string, json: RerunGit = {}): Promise<GitConnection> {
    return this.api.json(GitConnection, { method: 'POST', path: ['stacks', stack, 'git', 'rerun'], json });
  }

  webhooks(): AsyncIterable<Webhook> {
    return this.api.pages(Webhook, { path: ['webhooks'] });
  }

  createWebhook(json: CreateWebhook): Promise<Webhook> {
    return this.api.json(Webhook, { method: 'POST', path: ['webhooks'], json });
  }

  async deleteWebhook(name: string): Promise<void> {
    await this.api.text({ method: 'DELETE', path: ['webhooks', name] });
  }

  testWebhook(name: string): Promise<WebhookDelivery> {
    return this.api.json(WebhookDelivery, { method: 'POST', path: ['webhooks', name, 'test'] });
  }

  /** The newest first. */
  deliveries(webhook: string): AsyncIterable<WebhookDelivery> {
    return this.api.pages(WebhookDelivery, { path: ['webhooks', webhook, 'deliveries'] });
  }

  redeliver(webhook: string, id: string): Promise<WebhookDelivery> {
    return this.api.json(WebhookDelivery, { method: 'POST', path: ['webhooks', webhook, 'deliveries', id, 'retry'] });
  }
}
