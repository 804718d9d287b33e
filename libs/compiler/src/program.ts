import { ROOT_MODULE, type RootModule } from '#contracts';
import { type Expression, type Span, textsIn, type Value } from '#hcl';
import type { Folder, Module } from '#stacks';
import { attributed, code, type Code, lines, render } from './code.js';
import { ProviderNames } from './provider-names.js';
import type { SourceMap } from './source-map.js';
import { UPSTREAM_FILE, upstreamName, type UpstreamUse, writeUpstreamFile } from './upstream.js';

/** Where the server finds the value of an ephemeral variable. Never the value. */
export type EphemeralSource =
  | { readonly kind: 'token'; readonly name: string; readonly audience: readonly string[] }
  /** Shaped like a token, for expressions that are evaluated without one. */
  | { readonly kind: 'stand-in' }
  /** Whether the job is an apply. Terraform's own `terraform.applying` is false while it applies a destroy. */
  | { readonly kind: 'applying' }
  | { readonly kind: 'store'; readonly store: string; readonly key: string }
  /** A constant that the deployment gives to an ephemeral variable. */
  | { readonly kind: 'input'; readonly name: string };

export interface Compiled {
  readonly rootModule: RootModule;
  readonly sourceMap: SourceMap;
  readonly ephemeral: readonly { readonly variable: string; readonly source: EphemeralSource }[];
  readonly uses: readonly UpstreamUse[];
  /** The sensitive values that are known without an engine. Jobs that 0.1.0 stored have neither this nor the next. */
  readonly secrets?: readonly string[];
  /** Also true for those that only the engine will know, and for ephemeral ones. */
  readonly holdsSecrets?: boolean;
  /** A further file of the root module, for a plan that is wanted as JSON. */
  readonly variablesFile?: RootModule['files'][number];
}

/** The user's code that a root module runs. */
export interface Reached {
  /** Those of the component and its logins. */
  readonly modules: Set<Module>;
  /** The expressions of stack files, each with the folder that its paths start in. */
  readonly expressions: Map<Expression, Folder>;
}

/** Builds a root module. A definition that is requested twice under one id is written once. */
export class Program {
  readonly providers = new ProviderNames();
  readonly modules: RootModule['modules'] = [];
  readonly packages: (RootModule['packages'][number] & { label: string })[] = [];
  readonly reached: Reached = { modules: new Set(), expressions: new Map() };
  /** Whether an expression so far has referred to a provider configuration. */
  holdsProviders = false;
  readonly #blocks: Code[] = [];
  readonly #generatedFiles = new Map<string, Code>();
  readonly #patchedFiles = new Map<string, string>();
  readonly #references = new Map<string, string>();
  readonly #names: [string, string][] = [];
  readonly #ephemeral: Compiled['ephemeral'][number][] = [];
  readonly #uses: UpstreamUse[] = [];
  readonly #secrets: (Value | undefined)[] = [];
  #secretOutputs = 0;
  #count = 0;

  addBlock(block: Code): void {
    this.#blocks.push(block);
  }

  addFile(path: string, content: Code): void {
    this.#generatedFiles.set(path, content);
  }

  /** The text keeps the lines of the user's file that it replaces. False if the file has another patch already. */
  patchFile(path: string, text: string): boolean {
    if (!this.#patchedFiles.has(path)) this.#patchedFiles.set(path, text);
    return this.#patchedFiles.get(path) === text;
  }

  rename(generated: string, name: string): void {
    this.#names.push([generated, name]);
  }

  newName(prefix: string): string {
    return `${prefix}_${++this.#count}`;
  }

  once(id: string, define: () => string): string {
    const reference = this.#references.get(id) ?? define();
    this.#references.set(id, reference);
    return reference;
  }

  local(span: Span, value: Code): string {
    const name = this.newName('value');
    this.addBlock(attributed(span, code`locals {\n${name} = ${value}\n}`));
    return `local.${name}`;
  }

  /** Notes that the job holds a secret, and its value if that is known. */
  addSecret(value?: Value): void {
    this.#secrets.push(value);
  }

  /** Has the engine give the worker a secret that it computes. Even a plan that fails records its outputs. */
  addComputedSecret(span: Span, value: Code): void {
    this.addSecret();
    const name = ROOT_MODULE.secretOutputPrefix + String(this.#secretOutputs++);
    const output = code`output "${name}" {\nsensitive = true\nvalue = try(ephemeralasnull(${value}), null)\n}`;
    this.addBlock(attributed(span, output, { echo: true }));
  }

  /**
   * An error that the engine finds while it validates leaves no plan file, and so no computed secrets to redact it with.
   * Variables are unknown then, so a loop over one delays the value until the engine plans.
   */
  afterValidation(value: Code): Code {
    const once = this.once('after validation', () => {
      this.addBlock('variable "once" {\ndefault = [0]\n}');
      return 'var.once';
    });
    return code`[for stackd_once in ${once} : ${value}][0]`;
  }

  ephemeralVariable(source: EphemeralSource): string {
    return this.once(JSON.stringify(source), () => {
      const variable = this.newName('ephemeral');
      this.#ephemeral.push({ variable, source });
      if (source.kind !== 'stand-in' && source.kind !== 'applying') this.addSecret();
      // A constant input is only as sensitive as its stack variable says.
      const sensitive = source.kind !== 'input' && source.kind !== 'applying';
      this.addBlock(`variable "${variable}" {\nephemeral = true\nsensitive = ${sensitive}\n}`);
      return `var.${variable}`;
    });
  }

  upstream(use: UpstreamUse): string {
    const id = JSON.stringify([use.component, use.output.name, use.followsApply]);
    return this.once(id, () => {
      if (use.output.sensitive) this.addSecret(use.output.value);
      return `local.${upstreamName(this.#uses.push(use) - 1)}`;
    });
  }

  finish(): Compiled {
    const generated = [
      ...this.#generatedFiles,
      ['main.tf', lines([this.providers.write(), ...this.#blocks])] as const,
      [UPSTREAM_FILE, writeUpstreamFile(this.#uses)] as const,
    ].map(([path, content]) => ({ path, ...render(content) }));
    return {
      rootModule: {
        files: [
          ...generated.map(({ path, text }) => ({ path, text })),
          ...[...this.#patchedFiles].map(([path, text]) => ({ path, text })),
        ],
        modules: this.modules,
        packages: this.packages.map(({ archiveId, directory }) => ({ archiveId, directory })),
        providers: this.providers.list(),
        ephemeral: this.#ephemeral.length > 0,
      },
      sourceMap: {
        files: generated.map(({ path, origins }) => ({ path, origins })),
        packages: this.packages.map(({ directory, label }) => ({ directory, label })),
        names: this.#names,
      },
      ephemeral: this.#ephemeral,
      uses: this.#uses,
      secrets: [...new Set(this.#secrets.flatMap((value) => (value ? textsIn(value) : [])))],
      holdsSecrets: this.#secrets.length > 0,
    };
  }
}
