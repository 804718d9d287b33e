import { HostError } from './hosts/host-api.js';
import type { TrackedRef } from './tracked-refs.js';

/** Starts the stack's comment, and shows as nothing. */
export function markerOf({ stack }: TrackedRef): string {
  return `<!-- stackd ${stack.id} -->\n`;
}

/** Writes the stack's one comment on a pull request, and gives its id. */
export async function writeComment(
  tracked: TrackedRef,
  knownId: string | null | undefined,
  body: string,
): Promise<string> {
  const { repository, key } = tracked;
  if (knownId) {
    try {
      await repository.editComment(key.pullRequest, knownId, body);
      return knownId;
    } catch (error) {
      // Someone has deleted it, or it was written with another user's token.
      if (!(error instanceof HostError && [403, 404].includes(error.status))) throw error;
    }
  }
  // A server may have crashed between adding the comment and recording its id.
  const id = await findComment(tracked);
  if (id === undefined) return repository.addComment(key.pullRequest, body);
  await repository.editComment(key.pullRequest, id, body);
  return id;
}

/** Anyone can copy the marker, and could then reword the plan in a comment of their own. */
async function findComment(tracked: TrackedRef): Promise<string | undefined> {
  for await (const { id, body } of tracked.repository.ownComments(tracked.key.pullRequest)) {
    if (body.startsWith(markerOf(tracked).trimEnd())) return id;
  }
  return undefined;
}
