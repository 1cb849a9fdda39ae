// The only failures whose words reach the screen.

/** An error with a message that is written for the user. */
export class Refusal extends Error {}

export function messageOf(error: unknown): string {
  if (error instanceof Refusal) return error.message;
  console.error(error);
  return "Something went wrong. Close the app, open it and try again.";
}
