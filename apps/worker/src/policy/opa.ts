import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import type { Ephemeral, PolicyContent, PolicyFile, PolicyMessage } from '#contracts';
import { type ProcessContext, runProcess, type StopSignals } from '#engine';
import { messageOf } from '#errors';
import { messagesIn, queryFor } from './conftest.js';

const TIME_LIMIT = '60s';
const MAX_OUTPUT_BYTES = 16 * 2 ** 20;
const SYNTAX_FLAGS = { v1: [], v0: ['--v0-compatible'] };
/** A call that fails is only undefined, and its rule would pass. Without these it does not compile. */
const NETWORK_BUILT_INS = ['http.send', 'net.lookup_ip_addr'];
/** What Rego 1.0 says of the older syntax. */
const OLD_SYNTAX = /keyword is required|deprecated built-in|must not shadow/;

type Syntax = keyof typeof SYNTAX_FLAGS;

const Capabilities = z.looseObject({ builtins: z.array(z.looseObject({ name: z.string() })) });
const Output = z.object({
  result: z.array(z.object({ expressions: z.array(z.object({ value: z.unknown() })) })).optional(),
  errors: z
    .array(
      z.object({
        message: z.string(),
        code: z.string().default(''),
        location: z.object({ file: z.string(), row: z.number() }).nullish(),
      }),
    )
    .default([]),
});
type Output = z.infer<typeof Output>;

/** Runs `opa` in one empty directory. */
export class Opa {
  readonly #context: ProcessContext;

  constructor(
    private readonly program: string,
    context: ProcessContext,
    private readonly stop: StopSignals,
  ) {
    // Rules can read the environment, where `--pass-env` may have put credentials.
    const { PATH = '', HOME = '' } = context.environment;
    this.#context = { ...context, environment: { PATH, HOME } };
  }

  /** A policy that cannot be evaluated gives a message that says why. It rejects only if the job is stopped. */
  async evaluate(policy: PolicyContent, input: Ephemeral<string>, inputName: string): Promise<PolicyMessage[]> {
    try {
      this.#write('modules', policy.modules);
      this.#write('data', policy.data);
      this.#write('conftest', [{ path: 'file.json', text: JSON.stringify({ name: inputName, dir: '.' }) }]);
      const { result, errors } = await this.#inEitherSyntax(queryFor(policy), input);
      if (errors.length > 0) throw new Error(errors.map(describeError).join('\n'));
      return messagesIn(result?.[0]?.expressions[0]?.value, policy);
    } catch (error) {
      this.stop.interrupt.throwIfAborted();
      this.stop.kill.throwIfAborted();
      return [{ level: 'error', message: messageOf(error) }];
    }
  }

  async #inEitherSyntax(query: string, input: Ephemeral<string>): Promise<Output> {
    const current = await this.#eval('v1', query, input);
    if (!isUncompiled(current)) return current;
    const old = await this.#eval('v0', query, input);
    return !isUncompiled(old) || current.errors.some(({ message }) => OLD_SYNTAX.test(message)) ? old : current;
  }

  /** The input may hold a copy of an ephemeral value, so it is never a file. */
  async #eval(syntax: Syntax, query: string, input: Ephemeral<string>): Promise<Output> {
    const flags = [
      ...SYNTAX_FLAGS[syntax],
      `--capabilities=${await this.#capabilitiesFile(syntax)}`,
      ...['modules', 'data', 'conftest.file:conftest/file.json'].map((path) => `--data=${path}`),
      `--input=${this.#context.inside.pipe}`,
      `--timeout=${TIME_LIMIT}`,
    ];
    return Output.parse(await this.#run(['eval', '--format=json', ...flags, query], input));
  }

  async #capabilitiesFile(syntax: Syntax): Promise<string> {
    const name = `capabilities-${syntax}.json`;
    const path = join(this.#context.layout.root, name);
    if (existsSync(path)) return name;
    const all = Capabilities.parse(await this.#run(['capabilities', '--current', ...SYNTAX_FLAGS[syntax]]));
    const builtins = all.builtins.filter((each) => !NETWORK_BUILT_INS.includes(each.name));
    writeFileSync(path, JSON.stringify({ ...all, builtins, allow_net: [] }));
    return name;
  }

  async #run(args: string[], piped?: Ephemeral<string>): Promise<unknown> {
    const chunks: Buffer[] = [];
    let bytes = 0;
    let stderr = '';
    const { code, signal } = await runProcess({
      path: this.program,
      args,
      context: this.#context,
      piped,
      stop: this.stop,
      onStdout: (chunk) => (bytes += chunk.length) <= MAX_OUTPUT_BYTES && chunks.push(chunk),
      onStderr: (chunk) => (stderr ||= chunk.toString().trim()),
    });
    if (bytes > MAX_OUTPUT_BYTES) throw new Error(`The rules gave over ${MAX_OUTPUT_BYTES / 2 ** 20} MiB.`);
    try {
      return JSON.parse(Buffer.concat(chunks).toString());
    } catch {
      throw new Error(`opa ${signal ? `was ended by ${signal}` : `exited with status ${code}`}. ${stderr}`.trim());
    }
  }

  #write(folder: string, files: readonly PolicyFile[]): void {
    const top = join(this.#context.layout.root, folder);
    rmSync(top, { recursive: true, force: true });
    mkdirSync(top);
    for (const { path, text } of files) {
      mkdirSync(dirname(join(top, path)), { recursive: true });
      writeFileSync(join(top, path), text);
    }
  }
}

function isUncompiled({ errors }: Output): boolean {
  return errors.some(({ code }) => code.startsWith('rego_'));
}

function describeError({ message, location }: Output['errors'][number]): string {
  return location?.file ? `${location.file.replace(/^modules\//, '')}:${location.row}: ${message}` : message;
}
