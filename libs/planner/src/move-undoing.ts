import { formatPlace, type Move } from '#contracts';
import { formatPath, parsePath, type Path, splitPath } from '#stacks';
import type { Hop, Router } from './move-router.js';

type Place = Move['from'];

/** Takes addresses back through the moves that earlier runs made. */
export class UndoingRouter implements Router {
  /** For each run, the newest first: where things came from, and which components received resources. */
  readonly #runs: readonly { origins: ReadonlyMap<string, Place>; receivers: ReadonlySet<string> }[];

  /** Takes the moves of each run, the oldest first. */
  constructor(made: readonly (readonly Move[])[]) {
    this.#runs = made.toReversed().map((moves) => ({
      origins: new Map(moves.map(({ from, to }) => [formatPlace(to), from])),
      receivers: new Set(moves.flatMap(({ to }) => (to.address === undefined ? [] : [to.component]))),
    }));
  }

  follow(start: Path): Hop[] {
    const { address, inModule } = splitPath(start);
    let place: Place = { component: formatPath(address), address: formatPath(inModule) || undefined };
    for (const { origins } of this.#runs)
      place = origins.get(formatPlace(place)) ?? { ...place, component: earlier(origins, place.component) };
    const to = formatPlace(place) === formatPath(start) ? undefined : parsePath(formatPlace(place));
    return to ? [{ to }] : [];
  }

  splits(address: Path): boolean {
    let component = formatPath(address);
    for (const { origins, receivers } of this.#runs) {
      if (receivers.has(component)) return true;
      component = earlier(origins, component);
    }
    return false;
  }
}

function earlier(origins: ReadonlyMap<string, Place>, component: string): string {
  return origins.get(component)?.component ?? component;
}
