/** For a state or a plan, as a file or printed. No server takes a larger one. */
export const MAX_OUTPUT_MIB = 256;
export const MAX_OUTPUT_BYTES = MAX_OUTPUT_MIB * 2 ** 20;
