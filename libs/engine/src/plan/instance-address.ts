export interface InstanceAddress {
  /** The names of the module calls that lead to it, without their keys. */
  calls: string[];
  mode: string;
  type: string;
  name: string;
  /** Sorts as the engines list resources: by module, data sources first, and numbered instances by number. */
  order: string;
}

const STEP = /([^.[]+)(?:\[(?:(\d+)|"((?:[^"\\]|\\.)*)")\])?\.?/gy;

/** Takes an address that an engine wrote, such as `module.a["x"].data.aws_ami.b[0]`. */
export function readInstanceAddress(address: string): InstanceAddress {
  const steps = Array.from(address.matchAll(STEP), ([, word = '', index, key]) => ({
    word,
    order: [word, index === undefined ? (key === undefined ? '' : `s${key}`) : `n${padded(index)}`].join('\0'),
  }));
  const [type, name] = steps.splice(-2);
  if (!type || !name) throw new Error(`${address} is not the address of a resource.`);
  // A module takes two steps, and a mode other than this one takes one.
  const mode = (steps.length % 2 === 1 && steps.pop()?.word) || 'managed';
  const order = [padded(String(steps.length)), ...steps.map((step) => step.order), mode, type.order, name.order];
  const calls = steps.filter((_, index) => index % 2 === 1).map(({ word }) => word);
  return { calls, mode, type: type.word, name: name.word, order: order.join('\0') };
}

function padded(digits: string): string {
  return digits.padStart(20, '0');
}
