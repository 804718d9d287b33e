/** A bug in the caller. What a person may not do is a `ProblemError` instead. */
export class IllegalTransition extends Error {}
