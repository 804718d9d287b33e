import { ROOT_MODULE } from '#contracts';

export const COMPONENT_MODULE = `module.${ROOT_MODULE.call}`;
const PREFIX = `${COMPONENT_MODULE}.`;

// Not after a dot or a quote: a module of the user's, or an instance key, may have the same name.
const PREFIX_IN_TEXT = new RegExp(`(?<![\\w.-]|\\[")${PREFIX.replaceAll('.', '\\.')}`, 'g');

export function isInComponent(address: string): boolean {
  return address.startsWith(PREFIX);
}

export function wrapAddress(address: string): string {
  return PREFIX + address;
}

/** The address as the bare module would have it. */
export function plainAddress(address: string): string {
  return isInComponent(address) ? address.slice(PREFIX.length) : address;
}

export function withPlainAddresses(text: string): string {
  return text.replace(PREFIX_IN_TEXT, '');
}

export function isOwnOutput(name: string): boolean {
  return name.startsWith(ROOT_MODULE.ownOutputPrefix);
}
