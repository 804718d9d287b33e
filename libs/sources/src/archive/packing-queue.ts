import pLimit from 'p-limit';

/**
 * Packing takes as much memory as the files, so a process packs one source or commit at a time. Nothing in a turn may
 * wait for the network, or a slow host would hold up everybody.
 */
export const inPackingTurn = pLimit(1);
