import { echo, output, stackOf } from '../language/snippets.js';

/** A stack whose second component's key is known only once the first is applied. Its deployment is `dev`. */
export const TWO_ROUNDS = stackOf(
  echo('first') +
    echo('second', 'each.key', 'for_each = toset([component.first.id])') +
    output('seconds', 'length(component.second)', 'number'),
  { 'main.tfdeploy.hcl': 'deployment "dev" {}' },
);
