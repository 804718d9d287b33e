const SHOWN = '(ephemeral)';

/** A value that must stay in memory. It cannot be logged or serialised by accident: only `reveal` returns it. */
export class Ephemeral<Content> {
  readonly #content: Content;

  constructor(content: Content) {
    this.#content = content;
  }

  reveal(): Content {
    return this.#content;
  }

  toJSON(): string {
    return SHOWN;
  }

  toString(): string {
    return SHOWN;
  }

  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return SHOWN;
  }
}
