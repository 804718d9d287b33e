import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RootModule } from '#contracts';

const ROOT: RootModule['modules'][number] = { key: '', source: '', directory: '.' };

/** Where the engine runs, and where it keeps its private files. */
export class EngineLayout {
  readonly home: string;
  readonly temporary: string;
  readonly data: string;
  readonly pipe: string;
  readonly logPipe: string;
  readonly planFile: string;
  readonly stateFile: string;
  /** Where the engine puts a state that it could not write to `stateFile`. */
  readonly erroredStateFile: string;

  constructor(
    readonly root: string,
    privateDirectory: string,
  ) {
    this.home = join(privateDirectory, 'home');
    this.temporary = join(privateDirectory, 'tmp');
    this.data = join(privateDirectory, 'data');
    this.pipe = join(privateDirectory, 'ephemeral.tfvars.json');
    this.logPipe = join(privateDirectory, 'log');
    this.planFile = join(privateDirectory, 'plan');
    this.stateFile = join(privateDirectory, 'state');
    this.erroredStateFile = join(root, 'errored.tfstate');
  }

  /** Does what `init` would do for modules that are in place already. */
  prepare(modules: RootModule['modules']): void {
    const manifestFolder = join(this.data, 'modules');
    for (const folder of [this.root, this.home, this.temporary, manifestFolder]) mkdirSync(folder, { recursive: true });
    const entries = [ROOT, ...modules].map(({ key, source, version, directory }) => ({
      Key: key,
      Source: source,
      Version: version,
      Dir: directory,
    }));
    writeFileSync(join(manifestFolder, 'modules.json'), JSON.stringify({ Modules: entries }));
  }
}
