import { isLosslessNumber } from 'lossless-json';
import { Redactor } from './redactor.js';

/** The ephemeral values that a job has met. Those who may read secrets may not see these either. */
export class EphemeralStrings {
  readonly #unlearnt: string[] = [];
  readonly #redactor = new Redactor();

  add(strings: readonly string[]): void {
    for (const each of strings) this.#unlearnt.push(each);
  }

  redact(text: string): string {
    // Most jobs never need their many forms.
    this.#redactor.learn(this.#unlearnt.splice(0));
    return this.#redactor.redactLong(text);
  }

  /** In strings and keys, so that the document stays valid. */
  redactJson(json: unknown): unknown {
    if (typeof json === 'string') return this.redact(json);
    if (Array.isArray(json)) return json.map((item) => this.redactJson(item));
    if (typeof json !== 'object' || json === null || isLosslessNumber(json)) return json;
    return Object.fromEntries(Object.entries(json).map(([key, value]) => [this.redact(key), this.redactJson(value)]));
  }
}
