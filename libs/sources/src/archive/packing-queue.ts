import pLimit from 'p-limit';

/**
 * Packing takes as much memory as the files, so a process packs one source or commit at a time. The work must not wait
 * for the network, or a slow host would block all other packing.
 */
export const packExclusively = pLimit(1);
