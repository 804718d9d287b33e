import type { ConfigurationName } from '#contracts';

export interface DeploymentName {
  stack: string;
  deployment: string;
}

export function stackPath(stack: string): string {
  return `/stacks/${encodeURIComponent(stack)}`;
}

export function deploymentPath({ stack, deployment }: DeploymentName): string {
  return `${stackPath(stack)}/deployments/${encodeURIComponent(deployment)}`;
}

/** With a deployment, the page compares the configuration with what that one last applied. */
export function configurationPath({ stack, id }: ConfigurationName, deployment?: string): string {
  const path = `${stackPath(stack)}/configurations/${encodeURIComponent(id)}`;
  return deployment ? withQuery(path, { deployment }) : path;
}

export function runPath(id: string): string {
  return `/runs/${encodeURIComponent(id)}`;
}

export function policyPath(name: string): string {
  return `/policies/${encodeURIComponent(name)}`;
}

export function withQuery(path: string, query: Record<string, string>): string {
  return `${path}?${new URLSearchParams(query)}`;
}
