/** The largest file that is parsed, in bytes of UTF-8. */
export const MAX_FILE_BYTES = 4 * 1024 * 1024;

/** How deep blocks, brackets and templates may nest, all counted together. */
export const MAX_NESTING_DEPTH = 200;
