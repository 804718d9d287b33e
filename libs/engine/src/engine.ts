import { existsSync, rmSync } from 'node:fs';
import { parse } from 'lossless-json';
import semver from 'semver';
import type { EngineRelease, Ephemeral, PlanMode } from '#contracts';
import type { State } from '#tfstate';
import { wrapAddress } from './addresses.js';
import { readEngineLog } from './debug/engine-log.js';
import { MAX_OUTPUT_BYTES, MAX_OUTPUT_MIB } from './limits.js';
import { LineSplitter } from './lines.js';
import type { JsonPlan } from './plan/plan-json.js';
import type { ResourceKind, ResourceSchema } from './plan/resource-schema.js';
import { type Command, type Exit, runProcess, type StopSignals } from './process.js';
import type { ProcessContext } from './process-context.js';
import { stringsIn } from './sensitive.js';
import { isStateDump, parseStateDump } from './state-dump.js';
import type { Transcript } from './transcript.js';

/** Runs providers for the engine. */
export interface ProviderHost {
  /** They tell the engine where the providers are. */
  readonly variables: Record<string, string>;
  schemaOf(kind: ResourceKind): ResourceSchema | undefined;
  /**
   * Starts those that the next command is likely to need, so that they start while the engine does. If they may defer
   * resources in that command, the engine reports each as an error, `PROVIDER_DEFERRAL`.
   */
  startProcesses(allowDeferral: boolean): void;
  endProcesses(atOnce: boolean): Promise<void>;
  close(): void;
}

export interface EngineOptions {
  path: string;
  /** Without it, only the flags that every release knows are used. */
  release?: EngineRelease;
  context: ProcessContext;
  providers?: ProviderHost;
  stop: StopSignals;
  transcript: Transcript;
}

export interface PlanOptions {
  /** These and `targets` are addresses within the component's module. */
  replace?: readonly string[];
  targets?: readonly string[];
  allowDeferral?: boolean;
  refresh?: boolean;
}

/** The text of a `.tfvars.json`. */
type Variables = Ephemeral<string> | undefined;

/** The transcript has the reasons. */
export class EngineFailure extends Error {}

const REFRESH_ONLY = ['-refresh-only'];
const MODE_FLAGS = {
  normal: [],
  destroy: ['-destroy'],
  refresh: REFRESH_ONLY,
  'refresh-only': REFRESH_ONLY,
  adopt: REFRESH_ONLY,
};
const EXIT_WITH_CHANGES = 2;
/** OpenTofu 1.11 takes an opened ephemeral resource for a change. Its plan is whole, and is only ever read. */
const REFUSED_REFRESH = 'Invalid refresh-only plan';
const TOO_LARGE = `is over the limit of ${MAX_OUTPUT_MIB} MiB. Split the component.`;

/** Runs the engine's commands in one prepared directory. */
export class Engine implements Disposable {
  /** The state that an apply printed because it could write it to no file. */
  dumpedState: State | undefined;

  constructor(private readonly options: EngineOptions) {}

  /** Writes the layout's plan file. */
  async plan(
    mode: Exclude<PlanMode, 'forget'>,
    variables: Variables,
    { replace = [], targets = [], allowDeferral = false, refresh = true }: PlanOptions = {},
  ): Promise<{ hasChanges: boolean }> {
    const { layout, inside } = this.options.context;
    this.options.transcript.holdBack();
    rmSync(layout.planFile, { force: true });
    const flags = [
      ...MODE_FLAGS[mode],
      ...replace.map((address) => `-replace=${wrapAddress(address)}`),
      ...targets.map((address) => `-target=${wrapAddress(address)}`),
      ...(refresh ? [] : ['-refresh=false']),
      '-detailed-exitcode',
      `-out=${inside.planFile}`,
    ];
    const exit = await this.#operate('plan', flags, variables, allowDeferral);
    // A Go program that crashes exits with the same status.
    if (exit.code === EXIT_WITH_CHANGES && existsSync(layout.planFile)) return { hasChanges: true };
    if (exit.code === 1 && existsSync(layout.planFile) && this.options.transcript.dismissOnlyError(REFUSED_REFRESH))
      return { hasChanges: true };
    this.#expectSuccess(exit);
    return { hasChanges: false };
  }

  async apply(variables: Variables): Promise<void> {
    const { release, context } = this.options;
    // From 1.12, OpenTofu fails a destroy that did as planned, if that was to forget a resource.
    const failsOnForget = release?.name === 'opentofu' && semver.gte(release.version, '1.12.0-0');
    const flags = ['-backup=-', ...(failsOnForget ? ['-suppress-forget-errors'] : [])];
    this.#expectSuccess(await this.#operate('apply', [...flags, context.inside.planFile], variables));
  }

  /** Undefined for a provider that the engine starts itself. */
  schemaOf(kind: ResourceKind): ResourceSchema | undefined {
    return this.options.providers?.schemaOf(kind);
  }

  async show(): Promise<JsonPlan> {
    const chunks: Buffer[] = [];
    let bytes = 0;
    const exit = await this.#run(['show', '-json', this.options.context.inside.planFile], (chunk) => {
      if ((bytes += chunk.length) <= MAX_OUTPUT_BYTES) chunks.push(chunk);
    });
    this.#expectSuccess(exit);
    if (bytes > MAX_OUTPUT_BYTES) throw new Error(`The output of \`show -json\` ${TOO_LARGE}`);
    return parse(Buffer.concat(chunks).toString()) as JsonPlan;
  }

  [Symbol.dispose](): void {
    this.options.providers?.close();
  }

  async #operate(command: string, args: string[], variables: Variables, allowDeferral = false): Promise<Exit> {
    const { context, providers, transcript } = this.options;
    const strings = variables ? stringsInVariables(variables) : [];
    transcript.redactor.learn(strings);
    transcript.ephemeral.add(strings);
    await using log = transcript.debugLog && (await readEngineLog(context, transcript.debugLog));

    const flags = ['-json', '-input=false', '-lock=false', `-state=${context.inside.stateFile}`];
    if (variables) flags.push(`-var-file=${context.inside.pipe}`);
    const stdout = new LineSplitter(
      (line, cut) => this.#readLine(line, cut),
      (start) => (isStateDump(start) ? MAX_OUTPUT_BYTES : undefined),
    );
    const running = this.#run([command, ...flags, ...args], (chunk) => stdout.write(chunk), {
      variables: log?.variables,
      piped: variables,
    });
    providers?.startProcesses(allowDeferral);
    const exit = await running;
    stdout.end();
    return exit;
  }

  #readLine(line: string, cut: boolean): void {
    const { transcript } = this.options;
    if (!isStateDump(line)) transcript.stdout(line, cut);
    else if (cut) transcript.add({ severity: 'error', summary: 'The state is too large', detail: `It ${TOO_LARGE}` });
    else this.dumpedState = parseStateDump(line);
  }

  async #run(
    args: string[],
    onStdout: (chunk: Buffer) => void,
    { variables, piped }: Pick<Command, 'variables' | 'piped'> = {},
  ): Promise<Exit> {
    const { path, context, providers, stop, transcript } = this.options;
    const stderr = new LineSplitter((line, cut) => transcript.stderr(line, cut));
    const exit = await runProcess({
      path,
      args,
      context,
      variables: { ...providers?.variables, ...variables },
      piped,
      stop,
      onStdout,
      onStderr: (chunk) => stderr.write(chunk),
    }).finally(() => providers?.endProcesses(stop.kill.aborted));
    stderr.end();
    return exit;
  }

  #expectSuccess(exit: Exit): void {
    if (exit.code === 0) return;
    this.options.transcript.failed(exit);
    throw new EngineFailure('The engine failed.');
  }
}

function stringsInVariables(variables: Ephemeral<string>): string[] {
  try {
    return stringsIn(parse(variables.reveal()));
  } catch {
    // The parser's own message quotes the text.
    throw new Error('The ephemeral values are not valid JSON.');
  }
}
