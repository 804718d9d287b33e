const DECIMAL = /^(-?)(\d+)(?:\.(\d*))?(?:[eE]([+-]?\d{1,9}))?$/;

// Beyond this many zeros a number takes an exponent, so that 1e999999999 stays small.
const MAX_PADDING = 30;

export function isDecimal(text: string): boolean {
  return DECIMAL.test(text);
}

/** The one spelling that all equal numbers share, valid in both HCL and JSON. No digit is lost. */
export function canonicalDecimal(text: string): string {
  const match = DECIMAL.exec(text);
  if (!match) throw new Error('A number value must be a finite decimal.');
  const [, sign = '', whole = '', fraction = '', exponent = '0'] = match;
  const written = whole + fraction;
  const first = written.search(/[1-9]/);
  if (first === -1) return '0';
  let end = written.length;
  while (written[end - 1] === '0') end--;
  return sign + placePoint(written.slice(first, end), whole.length - first + Number(exponent));
}

function placePoint(digits: string, point: number): string {
  if (point > digits.length + MAX_PADDING || point < -MAX_PADDING) return `${placePoint(digits, 1)}e${point - 1}`;
  if (point <= 0) return `0.${'0'.repeat(-point)}${digits}`;
  if (point >= digits.length) return digits.padEnd(point, '0');
  return `${digits.slice(0, point)}.${digits.slice(point)}`;
}
