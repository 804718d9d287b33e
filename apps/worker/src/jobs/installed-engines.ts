import type { EngineRelease } from '#contracts';
import { identifyEngine, type InstalledEngine } from '#engine';
import type { WorkerSettings } from '../settings.js';

/** The `terraform` and `tofu` programs of this worker. */
export class InstalledEngines {
  private constructor(private readonly engines: readonly InstalledEngine[]) {}

  static async identify(this: void, settings: WorkerSettings): Promise<InstalledEngines> {
    return new InstalledEngines(await Promise.all(settings.engines.map(identifyEngine)));
  }

  get releases(): EngineRelease[] {
    return this.engines.map(({ name, version }) => ({ name, version }));
  }

  get paths(): string[] {
    return this.engines.map(({ path }) => path);
  }

  pathOf({ name, version }: EngineRelease): string {
    const installed = this.engines.find((engine) => engine.name === name && engine.version === version);
    if (!installed) throw new Error(`This worker does not have ${name} ${version}.`);
    return installed.path;
  }
}
