import { ConfigurationDiff, ConfigurationSummary, UploadedConfiguration } from '../configuration.js';
import type { Api } from './api.js';

export interface ConfigurationName {
  stack: string;
  id: string;
}

export class ConfigurationsClient {
  constructor(private readonly api: Api) {}

  /** Those that still have their files, newest first. */
  list(stack: string): AsyncIterable<ConfigurationSummary> {
    return this.api.pages(ConfigurationSummary, { path: ['stacks', stack, 'configurations'] });
  }

  get(name: ConfigurationName): Promise<UploadedConfiguration> {
    return this.api.json(UploadedConfiguration, { path: pathOf(name) });
  }

  /** The upload, or one of its remote sources, as a .tar.gz. */
  download(name: ConfigurationName, source?: string): Promise<ArrayBuffer> {
    return this.api.bytes({ path: [...pathOf(name), 'archive'], query: { source } });
  }

  /** Against the configuration that the deployment last applied. */
  diff(name: ConfigurationName, deployment: string): Promise<ConfigurationDiff> {
    return this.api.json(ConfigurationDiff, { path: [...pathOf(name), 'diff'], query: { deployment } });
  }
}

function pathOf({ stack, id }: ConfigurationName): string[] {
  return ['stacks', stack, 'configurations', id];
}
