import { HostError } from './hosts/host-api.js';
import type { Line } from './lines.js';

/** Starts the stack's comment, and shows as nothing. */
export function markerOf({ stack }: Line): string {
  return `<!-- stackd ${stack.id} -->\n`;
}

/** Writes the stack's one comment on a pull request, and gives its id. */
export async function writeComment(line: Line, knownId: string | null | undefined, body: string): Promise<string> {
  const { repository, key } = line;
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
  const id = await findComment(line);
  if (id === undefined) return repository.addComment(key.pullRequest, body);
  await repository.editComment(key.pullRequest, id, body);
  return id;
}

/** Anyone can copy the marker, and could then reword the plan in a comment of their own. */
async function findComment(line: Line): Promise<string | undefined> {
  const ownId = await line.repository.ownId();
  for await (const { id, authorId, body } of line.repository.comments(line.key.pullRequest)) {
    if (authorId === ownId && body.startsWith(markerOf(line).trimEnd())) return id;
  }
  return undefined;
}
