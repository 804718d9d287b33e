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

export function runPath(id: string): string {
  return `/runs/${encodeURIComponent(id)}`;
}

export function withQuery(path: string, query: Record<string, string>): string {
  return `${path}?${new URLSearchParams(query)}`;
}
